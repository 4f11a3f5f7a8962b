"""Replaying recorded calls past guards: what each would have stopped, and who minded."""

import os
import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from saidonce.core.calls import Call, Write
from saidonce.core.claims import claim_of
from saidonce.core.errors import SaidonceError
from saidonce.core.project import Project
from saidonce.core.rules import Guard
from saidonce.core.similarity import key_terms
from saidonce.core.text import count_of, one_line, shorten
from saidonce.core.transcripts import FRICTION, ToolCall, Turn
from saidonce.guards.matching import Inspection
from saidonce.guards.needles import needles_of
from saidonce.guards.prefilter import Prefilter

_EXAMPLES = 3
_GIVE_UP_AFTER = 3


class Hit(Struct, frozen=True):
    call: ToolCall
    #: The person's next message, if it objects to the call.
    objection: Turn | None

    @property
    def corrected(self) -> bool:
        return self.objection is not None or self.call.outcome == "refused"

    @property
    def occasion(self) -> tuple[str, int]:
        """Calls between the same two messages could only be corrected together."""
        return self.call.session, self.call.next_turn


class Backtest(Struct, kw_only=True):
    calls: int
    stopped: int
    #: Of those stopped, how many the person refused or objected to in their next message.
    corrected: int
    #: Of the rest.
    examples: list[str]
    #: Calls on which the guard ran out of time.
    unchecked: int

    @property
    def summary(self) -> str:
        if not self.calls:
            return "No recorded calls to try it on."
        parts = [f"Would have stopped {self.stopped:,} of {count_of(self.calls, 'recorded call')}"]
        if self.stopped:
            parts.append(f"you corrected or refused {self.corrected:,}")
        if self.examples:
            parts.append("the rest include " + ", ".join(f"`{each}`" for each in self.examples))
        if self.unchecked:
            parts.append(f"it was too slow to check {self.unchecked:,}")
        return "; ".join(parts) + "."


class Replay(Struct):
    guard: Guard
    calls: int
    hits: list[Hit] = []
    unchecked: int = 0

    def objections(self, after: datetime | None = None) -> list[Turn]:
        turns = {hit.objection.id: hit.objection for hit in self.hits if hit.objection}
        return [turn for turn in turns.values() if after is None or turn.time > after]

    @property
    def stops_ordinary_work(self) -> bool:
        """The person let it pass more often than they objected."""
        return len({hit.occasion for hit in self._passed}) > len(
            {hit.occasion for hit in self.hits if hit.corrected}
        )

    @property
    def backtest(self) -> Backtest:
        shown = (hit.call.command or ", ".join(hit.call.paths) for hit in reversed(self._passed))
        return Backtest(
            calls=self.calls,
            stopped=len(self.hits),
            corrected=sum(hit.corrected for hit in self.hits),
            examples=list(dict.fromkeys(shorten(one_line(each), 80) for each in shown))[:_EXAMPLES],
            unchecked=self.unchecked,
        )

    @property
    def _passed(self) -> list[Hit]:
        return [hit for hit in self.hits if not hit.corrected and hit.call.outcome != "blocked"]


def replay(
    guards: Sequence[Guard], calls: Sequence[ToolCall], turns: Sequence[Turn], project: Project
) -> list[Replay]:
    replays = [Replay(guard, len(calls)) for guard in guards]
    needles = [needles_of(guard.kind, guard.pattern) for guard in guards]
    reactions = {(turn.session, turn.position): turn for turn in turns}
    last_calls = {(call.session, call.next_turn): call.id for call in calls}
    checkouts = _Checkouts(project, turns)
    for recorded in calls:
        writes = tuple(Write(path, recorded.content) for path in recorded.paths if "\0" not in path)
        call = Call(checkouts.of(recorded), recorded.command, writes)
        prefilter, inspection = Prefilter(call), Inspection(call, call.directory)
        occasion = recorded.session, recorded.next_turn
        for each, wanted in zip(replays, needles, strict=True):
            if prefilter.may_match(each.guard.kind, wanted) and _stops(each, inspection):
                turn, was_last = reactions.get(occasion), last_calls[occasion] == recorded.id
                objects = turn and _objects(turn, each.guard, recorded, was_last=was_last)
                each.hits.append(Hit(recorded, turn if objects else None))
    return replays


def subject_terms(guard: Guard) -> frozenset[str]:
    """The words by which a person would name what the guard stops."""
    spelled = re.sub(r"\\[a-zA-Z]", " ", guard.pattern).replace("\\", "")
    return key_terms(spelled) | key_terms(" ".join(re.findall(r"[^\W_]{2,}", spelled)))


def _stops(so_far: Replay, inspection: Inspection) -> bool:
    if so_far.unchecked < _GIVE_UP_AFTER or so_far.guard.kind != "content":
        try:
            return inspection.matches(so_far.guard.kind, so_far.guard.pattern)
        except SaidonceError:
            pass
    so_far.unchecked += 1
    return False


def _objects(turn: Turn, guard: Guard, call: ToolCall, *, was_last: bool) -> bool:
    """A correction of something else, many calls later, is no objection to this one."""
    if not turn.text:  # Expired.
        return False
    if call.outcome == "refused" or (was_last and turn.kind == "correction"):
        return True
    subject = subject_terms(guard)
    if turn.kind in (*FRICTION, "preference"):
        return not key_terms(turn.text).isdisjoint(subject | claim_of(guard.reason).wanted)
    return bool(subject) and subject <= claim_of(turn.text).unwanted


class _Checkouts:
    """Where a recorded call ran, which is not stored: a worktree, or another project's root."""

    def __init__(self, project: Project, turns: Sequence[Turn]) -> None:
        self._worktrees = sorted(map(str, project.worktrees()), key=len, reverse=True)
        self._roots = {turn.session: turn.project for turn in turns if os.path.isabs(turn.project)}
        self._checkout = str(project.checkout)

    def of(self, call: ToolCall) -> str:
        for worktree in self._worktrees:
            if any(worktree + os.sep in text for text in (call.command, *call.paths)):
                return worktree
        return self._roots.get(call.session, self._checkout)
