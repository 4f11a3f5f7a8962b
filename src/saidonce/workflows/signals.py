"""The turns of a history that matter."""

from collections.abc import Iterator

from saidonce.core.transcripts import Turn
from saidonce.signals.repeats import find_repeats
from saidonce.workflows.scan import History


def labelled_turns(history: History) -> Iterator[Turn]:
    """Every turn once, a project at a time, with kind `repeat` where only repetition marks it."""
    seen: set[str] = set()
    for part in history.by_project():
        turns = [turn for turn in part.turns() if turn.id not in seen]
        seen.update(turn.id for turn in turns)
        for repeat in find_repeats(turns):
            sessions = len({turn.session for turn in repeat.turns})
            for turn in repeat.turns:
                if turn.kind == "none":
                    turn.kind, turn.score = "repeat", round(1 - 1 / sessions, 3)
        yield from turns
