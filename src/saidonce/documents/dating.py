"""When a wording that has since been rewritten first appeared in a file."""

import re
from datetime import UTC, datetime
from pathlib import Path

from saidonce.documents.repository import GitFailed, Place

_MOST_WORDS = 40


def first_committed(path: Path, wording: str) -> datetime | None:
    """However its lines were wrapped. None if git never had it."""
    words = [re.sub(r"[.^$*+?()\[\]{}|\\]", r"\\\g<0>", word) for word in wording.split()]
    pattern = "[[:space:]>]+".join(words[:_MOST_WORDS])
    options = ("--follow", "--no-show-signature", "--format=%at", "--pickaxe-regex", f"-S{pattern}")
    try:
        place = Place.of(path)
        times = place.ask("log", *options, "--", place.pathspec).split()
    except GitFailed:
        return None
    return datetime.fromtimestamp(min(map(int, times)), UTC) if times else None
