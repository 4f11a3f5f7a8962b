"""The checks that every proposal passes before a person sees it, whoever proposed it."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from saidonce.core.clock import now
from saidonce.core.errors import EditRefused
from saidonce.core.proposals import Proposal
from saidonce.core.rules import Layout
from saidonce.core.similarity import already_said, same_rule
from saidonce.core.text import estimate_tokens
from saidonce.documents.layouts import layout_named
from saidonce.proposals.flags import flags_for
from saidonce.signals.redaction import redact


class Screened(msgspec.Struct, kw_only=True):
    proposals: list[Proposal] = []
    dropped: Counter[str] = msgspec.field(default_factory=Counter)
    #: The document with all of them applied.
    text: str


def screen(
    proposals: Sequence[Proposal],
    text: str,
    layout: Layout,
    *,
    declined: Sequence[Proposal] = (),
    written: Sequence[str] = (),
    tracked: bool = False,
    budget: int | None = None,
) -> Screened:
    """Keep, number and flag the proposals that can be applied to `text`, one after another.

    `written` are rules in force that their proposer was not told of.
    """
    screened = Screened(text=text)
    for proposal in proposals:
        try:
            _check(proposal, declined, written)
            if not proposal.guard:
                screened.text = _applied(screened.text, proposal, layout, budget)
        except EditRefused as refusal:
            screened.dropped[str(refusal).rstrip(".")] += 1
            continue
        flags = [*proposal.flags, *flags_for(written_text(proposal, layout), tracked=tracked)]
        number = len(screened.proposals) + 1
        screened.proposals.append(
            msgspec.structs.replace(proposal, number=number, flags=list(dict.fromkeys(flags)))
        )
    return screened


def same_edit(one: Proposal, other: Proposal) -> bool:
    if one.guard or other.guard:
        guards = [p.guard and (p.guard.kind, p.guard.pattern) for p in (one, other)]
        return guards[0] == guards[1]
    if "remove" in (one.action, other.action):
        return one.action == other.action and one.replaces == other.replaces
    return same_rule(one.text, other.text)


def written_text(proposal: Proposal, layout: Layout) -> str:
    """All of a proposal that reaches the file."""
    parts = [proposal.text, proposal.section] if proposal.text else []
    if layout == "self-model":
        parts += [
            proposal.trigger,
            proposal.behaviour,
            *(evidence.quote for evidence in proposal.evidence),
        ]
    return "\n".join(parts)


def _check(proposal: Proposal, declined: Sequence[Proposal], written: Sequence[str]) -> None:
    if proposal.action == "add" and already_said(proposal.text, written):
        raise EditRefused("repeats a rule of another loaded file")
    if any(same_edit(proposal, other) for other in declined):
        raise EditRefused("declined before")
    if any(redact(part) != part for part in (proposal.text, proposal.section, proposal.trigger)):
        raise EditRefused("holds a secret")


def _applied(text: str, proposal: Proposal, layout: Layout, budget: int | None) -> str:
    edited = layout_named(layout).apply(text, proposal, now().date())
    if budget and estimate_tokens(edited) > max(budget, estimate_tokens(text)):
        raise EditRefused(f"would take the file over its budget of {budget:,} tokens")
    return edited
