"""Tells corrections, problem reports, preferences and approvals from other turns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from saidonce.core.transcripts import Kind, Turn
from saidonce.signals.features import features_of

VERSION = "1"
_KINDS: tuple[Kind, ...] = ("correction", "problem", "preference", "approval", "none")


def classify(turns: Sequence[Turn]) -> list[tuple[Kind, float]]:
    """Each turn's kind and how likely it is; for `none`, how likely friction is."""
    if not turns:
        return []
    weights = np.load(Path(__file__).with_name("detector.npz"))["weights"].astype(float)
    rows, slots, values = features_of(turns)
    odds = np.exp([np.bincount(rows, head[slots] * values) + head[-1] for head in weights])
    results: list[tuple[Kind, float]] = []
    for chances in (odds / odds.sum(axis=0)).T.tolist():
        friction = chances[0] + chances[1]
        kind = _KINDS[chances.index(max(chances[:2] if friction > 0.4 else chances[2:]))]
        results.append((kind, friction if kind in ("none", *_KINDS[:2]) else max(chances[2:])))
    return results
