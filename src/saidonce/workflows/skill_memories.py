"""What a file has learned, by skill, and clearing it."""

from collections import Counter
from datetime import date

import msgspec

from saidonce.core.errors import SaidonceError
from saidonce.core.proposals import Findings, Proposal
from saidonce.core.text import normalised
from saidonce.documents.skill_memories import Memory, memories
from saidonce.workflows import record
from saidonce.workflows.targets import Document, find_target, open_document
from saidonce.workflows.workspace import Workspace

_RECENT = 5


class Learnings(msgspec.Struct, kw_only=True):
    file: str
    by_skill: dict[str, int]
    recent: list[Memory]


def learnings(workspace: Workspace, file: str = "") -> Learnings:
    document = _document(workspace, file)
    found = memories(document.text)
    newest = sorted(found, key=lambda memory: memory.date or date.min, reverse=True)
    by_skill = Counter(memory.skill for memory in found)
    return Learnings(file=str(document.path), by_skill=dict(by_skill), recent=newest[:_RECENT])


def propose_clearing(workspace: Workspace, skill: str | None, file: str = "") -> Findings:
    """A removal for each learning of `skill`, or of every skill."""
    document = _document(workspace, file)
    rules = [r for r in document.rules if not skill or normalised(r.section) == normalised(skill)]
    if skill and not rules:
        known = ", ".join(dict.fromkeys(rule.section for rule in document.rules)) or "none"
        raise SaidonceError(f"{document.path} has no learnings for {skill}. Its skills: {known}.")
    removals = [
        Proposal(action="remove", section=rule.section, replaces=[rule.text], confidence=1.0)
        for rule in rules
    ]
    findings = record.findings_for(workspace, document, removals, origin="clear", stated=True)
    if not rules:
        findings.summary = f"{document.path.name} has no skill memories"
    return findings


def _document(workspace: Workspace, file: str) -> Document:
    return open_document(workspace, find_target(workspace, file, "skill-memories"))
