"""Each rule's record: its correction before and after it was written, and what that shows."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from saidonce.core.lessons import Evidence
from saidonce.core.similarity import already_said, same_rule
from saidonce.core.text import normalised
from saidonce.core.transcripts import Turn
from saidonce.measure.causes import Cause, Reader, Written, likely_cause
from saidonce.measure.lineage import Lineage
from saidonce.measure.matching import Matcher
from saidonce.measure.verdicts import Side, Timeline, Verdict, judge

#: `file time` is only the latest that the rule can have been written.
DatedBy = Literal["record", "git", "file time"]
Dater = Callable[[Written, Lineage], tuple[datetime, DatedBy]]

_MOST_QUOTES = 10


class RuleRecord(Struct, kw_only=True):
    text: str
    file: str
    line: int
    section: str
    written: datetime
    dated_by: DatedBy
    adds: int
    strengthens: int
    last_strengthened: datetime | None
    earlier_wordings: list[str]
    before: Side
    after: Side
    verdict: Verdict
    #: The counts behind the verdict, in words.
    why: str
    cause: Cause | None = None
    #: The latest on each side.
    quotes_before: list[Evidence] = []
    quotes_after: list[Evidence] = []


class Rulebook(Struct, kw_only=True):
    """A project's rules, and all that is known of them apart from its sessions."""

    rules: list[Written]
    readers: Mapping[str, Reader]
    lineages: Mapping[str, Lineage]
    #: The reason of each guard in force.
    guarded: Sequence[str]
    date: Dater


class _Repeated(Struct, frozen=True):
    #: Of its session in the timeline.
    place: int
    agent: str
    evidence: Evidence


def records_of(book: Rulebook, turns: Sequence[Turn], *, least: int = 0) -> list[RuleRecord]:
    """Of the rules whose correction came in at `least` so many sessions; the most urgent first."""
    timeline = Timeline(turns)
    lineages = _lineages(book)
    matcher = Matcher((n, text) for n, each in enumerate(lineages) for text in each.wordings)
    repeats: list[list[_Repeated]] = [[] for _ in book.rules]
    for place, session in enumerate(timeline.sessions):
        for turn in session:
            for number, quote in matcher.rules_in(turn).items():
                evidence = Evidence(quote=quote, session=turn.session, time=turn.time, turn=turn.id)
                repeats[number].append(_Repeated(place, turn.agent, evidence))
    records = [
        _record(book, timeline, rule, lineage, repeated)
        for rule, lineage, repeated in zip(book.rules, lineages, repeats, strict=True)
        if len({each.place for each in repeated}) >= least
    ]
    return sorted(records, key=urgency)


def urgency(record: RuleRecord) -> tuple[int, int, int]:
    rank = ("recurring", "resolved", "too little data").index(record.verdict)
    return rank, -record.after.corrections, -record.before.corrections


def _lineages(book: Rulebook) -> list[Lineage]:
    """One for each rule. A rule that the user has since reworded by hand keeps its past."""
    keys = [normalised(rule.text) for rule in book.rules]
    lost = [book.lineages[key] for key in book.lineages.keys() - set(keys)]
    found = []
    for rule, key in zip(book.rules, keys, strict=True):
        reworded = (each for each in lost if same_rule(each.wordings[0], rule.text))
        past = book.lineages.get(key) or next(reworded, None) or Lineage(wordings=[])
        earlier = [text for text in past.wordings if normalised(text) != key]
        found.append(
            Lineage(
                wordings=[rule.text, *earlier],
                adds=past.adds,
                strengthens=past.strengthens,
                by_hand=past.by_hand,
            )
        )
    return found


def _record(
    book: Rulebook, timeline: Timeline, rule: Written, lineage: Lineage, repeated: list[_Repeated]
) -> RuleRecord:
    written, dated_by = book.date(rule, lineage)
    strengthened = max(lineage.strengthens, default=None)
    changed = strengthened or written
    split, places = timeline.first_since(written), [each.place for each in repeated]
    verdict, why = judge(timeline, places, changed)
    if strengthened and places:
        why = f"Strengthened on {strengthened.astimezone():%Y-%m-%d}. {why}"
    recent = [each for each in repeated if each.place >= timeline.first_since(changed)]
    return RuleRecord(
        text=rule.text,
        file=rule.file,
        line=rule.start + 1,
        section=rule.section,
        written=written,
        dated_by=dated_by,
        adds=len(lineage.adds),
        strengthens=len(lineage.strengthens),
        last_strengthened=strengthened,
        earlier_wordings=lineage.wordings[1:],
        before=timeline.side(places, 0, split),
        after=timeline.side(places, split),
        verdict=verdict,
        why=why,
        cause=_cause(book, rule, lineage, recent) if verdict == "recurring" else None,
        quotes_before=[each.evidence for each in repeated if each.place < split][-_MOST_QUOTES:],
        quotes_after=[each.evidence for each in repeated if each.place >= split][-_MOST_QUOTES:],
    )


def _cause(book: Rulebook, rule: Written, lineage: Lineage, recent: list[_Repeated]) -> Cause:
    twins = [other for other in book.rules if already_said(rule.text, [other.text])]
    agents = {each.place: each.agent for each in reversed(recent)}.values()
    return likely_cause(
        [rule, *twins],
        [book.readers[agent] for agent in agents],
        book.rules,
        strengthened=bool(lineage.strengthens),
        guarded=any(already_said(reason, lineage.wordings) for reason in book.guarded),
    )
