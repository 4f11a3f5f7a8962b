"""What the detector sees of a turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from saidonce.core.transcripts import Turn
from saidonce.signals.ngrams import Indices, extend, scramble, tokenise

BITS = 16


class Features(NamedTuple):
    rows: Indices
    slots: Indices
    values: NDArray[np.float64]


def features_of(turns: Sequence[Turn]) -> Features:
    parts = [
        _block([turn.text[:400] for turn in turns], 1, 1.0),
        _block([turn.text[:30] for turn in turns], 2, 0.5),
        _block([turn.said_before[-200:] for turn in turns], 3, 0.5),
        _block(["stop" if turn.interrupted else "go" for turn in turns], 4, 0.3),
    ]
    return Features(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _block(texts: list[str], salt: int, weight: float) -> Features:
    words, stems, rows = tokenise(texts)
    inside = rows[1:] == rows[:-1]
    hashes = np.concatenate([words, stems + 1, extend(words, words)[inside]])
    owners = np.concatenate([rows, rows, rows[1:][inside]])
    keys = np.unique(owners << BITS | scramble(hashes + np.uint32(salt * 7919)) >> (32 - BITS))
    owners = keys >> BITS
    return Features(owners, keys & ((1 << BITS) - 1), weight / np.sqrt(np.bincount(owners))[owners])
