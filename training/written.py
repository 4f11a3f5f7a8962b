"""The examples that were written for training, each set in several surroundings."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from saidonce.core.transcripts import Turn
from training.corpus import Example

_FOLDER = Path(__file__).parent
_BEFORE = ("Done.", "I've made the change.", "Running it now.", "I updated the file and it builds.")
_DID = ((), ("Bash: make",), ("Read: app.py", "Edit: app.py"))


def written_examples() -> list[Example]:
    """Each message unanswered, blandly answered and typically answered."""
    chance = random.Random(0)
    replies: dict[str, list[str]] = {}
    for kind, reply in _entries(_FOLDER / "replies.txt"):
        replies.setdefault(kind, []).append(reply)
    examples = []
    for path in sorted(_FOLDER.glob("examples/*.txt")):
        for kind, entry in _entries(path):
            message, _, own_answer = entry.partition(" << ")
            bland, typical = chance.choice(replies["any"]), chance.choice(replies[kind])
            examples += [
                Example(replace(_turn(message, kind, chance), said_after=answer), kind)
                for answer in ("", bland, own_answer or typical)
            ]
    return examples


def _turn(entry: str, kind: str, chance: random.Random) -> Turn:
    before, _, text = entry.rpartition(" >> ")
    turn = Turn(id="", session="", time=datetime.fromtimestamp(0, UTC), text=text)
    # A session's first message is seldom friction, unless it is a plain, short correction.
    may_open = not before and kind != "problem" and (kind != "correction" or len(text) < 50)
    if may_open and chance.random() < 0.2:
        return turn
    before = before or chance.choice(_BEFORE)
    return replace(turn, position=1, said_before=before, did_before=chance.choice(_DID))


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    kind = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            line = line.replace("\\n", "\n").replace("\\t", "\t")
            yield from ((kind, entry) for entry in line.split(" | "))
