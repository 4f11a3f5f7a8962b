"""Hashed tokens and n-grams of many texts at once, with no Python loop over characters."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
Indices = NDArray[np.intp]

_SPACE, _LETTER, _SINGLE = 0, 1, 2
_STEP = np.uint32(0x9E3779B1)
_STEP_BACK = np.uint32(pow(int(_STEP), -1, 2**32))
_STEM_LENGTH = 4
#: Stands before and after each text, so that an n-gram can mean "opens with" or "ends with".
EDGE = "\x01"


class Tokens(NamedTuple):
    """Words of spaced scripts; every other character, such as a mark or a kanji, stands alone."""

    words: Hashes
    stems: Hashes
    #: Which text each token is from.
    rows: Indices


def tokenise(texts: Sequence[str]) -> Tokens:
    joined = EDGE + EDGE.join(text.replace(EDGE, " ").lower() + EDGE for text in texts)
    points = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32)
    kinds = _character_kinds().take(points, mode="clip")
    joins = (kinds[1:] == _LETTER) & (kinds[:-1] == _LETTER)
    starts = np.flatnonzero((kinds != _SPACE) & ~np.append(False, joins))
    ends = np.flatnonzero((kinds != _SPACE) & ~np.append(joins, False)) + 1
    forward, back = _powers(len(points).bit_length())
    sums = np.zeros(len(points) + 1, np.uint32)
    np.cumsum(points * forward[: len(points)], out=sums[1:])
    before, shift = sums[starts], back[starts]
    words = (sums[ends] - before) * shift
    stems = (sums[np.minimum(ends, starts + _STEM_LENGTH)] - before) * shift
    rows = (np.cumsum(points[starts] == ord(EDGE)) - 1) >> 1
    return Tokens(scramble(words), scramble(stems), rows)


def extend(grams: Hashes, words: Hashes) -> Hashes:
    """The n-grams one token longer than `grams`, by where they start."""
    return grams[:-1] * np.uint32(0x85EBCA6B) + words[len(words) - len(grams) + 1 :]


def scramble(hashes: Hashes) -> Hashes:
    mixed = (hashes ^ (hashes >> 15)) * np.uint32(0x2C1B3C6D)
    return (mixed ^ (mixed >> 13)) * np.uint32(0x297A2D39)


@cache
def _character_kinds() -> NDArray[np.uint8]:
    # Fixed ranges, because Python's own idea of a letter changes with its Unicode version.
    kinds = np.full(0x3002, _SINGLE, np.uint8)
    for first, last in ("09", "az", "__", "\u00c0\u1fff"):
        kinds[ord(first) : ord(last) + 1] = _LETTER
    kinds[[ord(space) for space in " \t\r'’\u00a0\u3000"]] = _SPACE
    return kinds


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    forward, back = (
        np.full(1 << bits, step).cumprod(dtype=np.uint32) for step in (_STEP, _STEP_BACK)
    )
    return forward, back
