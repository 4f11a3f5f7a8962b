"""Gathering a project's rules, their dates and who loads them, to hold them against its turns."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate
from pathlib import Path

from saidonce.agents import AGENTS
from saidonce.agents.loading import rules_files
from saidonce.core.errors import EditRefused
from saidonce.core.project import Project
from saidonce.core.rules import MARKDOWN_SUFFIXES, Rule
from saidonce.core.transcripts import Turn
from saidonce.documents.dating import first_committed
from saidonce.documents.git import line_dates
from saidonce.documents.layouts import everything_said
from saidonce.documents.lines import unwrap
from saidonce.documents.storage import glance_at
from saidonce.measure.causes import Reader, Written
from saidonce.measure.lineage import Lineage, lineages_of
from saidonce.measure.records import DatedBy, Dater, Rulebook, RuleRecord, records_of
from saidonce.signals.redaction import redact
from saidonce.store import reflections
from saidonce.workflows.destinations import loaded_files
from saidonce.workflows.workspace import Workspace


def rule_records(
    workspace: Workspace,
    project: Project,
    turns: Sequence[Turn],
    *,
    target: str = "",
    least: int = 0,
) -> list[RuleRecord]:
    """For `target`, every agent's files in the project, and all that the agents in use load.

    Only a rule that is reported is dated, so asking for at `least` so many corrected sessions
    spares most calls to git.
    """
    in_use = {turn.agent for turn in turns}
    readers = {agent: reader_for(project, agent) for agent in sorted({*AGENTS, *in_use})}
    files = {
        file: None
        for agent, reader in readers.items()
        for file in reader.files or ()
        if file.lower().endswith(MARKDOWN_SUFFIXES)
        and (agent in in_use or Path(file).is_relative_to(project.checkout))
    }
    if os.path.isfile(target):
        files[os.path.realpath(target)] = None
    rules = [rule for file in files for rule in _rules_in(Path(file), project)]
    if not rules:
        return []
    with workspace.store.reading() as connection:
        applied = [
            (entry.time, entry.proposal)
            for entry in reflections.decided(connection, ["applied"])
            if entry.project == project.key or os.path.realpath(entry.target) in files
        ]
    book = Rulebook(
        rules=rules,
        readers=readers,
        lineages=lineages_of(applied),
        guarded=_guarded(project),
        date=_dater(),
    )
    return records_of(book, turns, least=least)


def reader_for(project: Project, agent: str) -> Reader:
    if agent not in AGENTS:  # A log's format does not say which program wrote it.
        return Reader(title="The agent", files=None)
    files = rules_files(agent, project.checkout)
    return Reader(
        title=files.title,
        files={os.path.realpath(f.path): f.cut_at for f in loaded_files(project, agent)},
        fix=files.fix,
        limit_setting=files.limit_setting,
    )


def placed(path: Path, text: str, rules: Sequence[Rule], project: Project) -> list[Written]:
    real = Path(os.path.realpath(path))
    inside = real.is_relative_to(project.checkout)
    name = real.relative_to(project.checkout).as_posix() if inside else str(real)
    lines, envelope = unwrap(text)
    sizes = (len(line.encode(errors="replace")) for line in lines)
    reaches = list(accumulate(sizes, initial=len(envelope.wrap([]).encode())))
    return [
        Written(
            text=rule.text,
            section=rule.section,
            file=str(real),
            name=name,
            start=rule.start,
            end=rule.end,
            reach=reaches[rule.end - 1] + len(lines[rule.end - 1].rstrip().encode()),
        )
        for rule in rules
    ]


def _rules_in(path: Path, project: Project) -> list[Written]:
    """Redacted, since a record may go into a brief or a report."""
    text = glance_at(path)
    rules = [
        Rule(text=redact(rule.text), section=rule.section, start=rule.start, end=rule.end)
        for rule in everything_said(text)
    ]
    return placed(path, text, rules, project)


def _guarded(project: Project) -> list[str]:
    from saidonce.guards.compiled import checkout_of

    if not checkout_of(str(project.checkout)):
        return []
    from saidonce.workflows.guards import list_guards

    return [each.guard.reason for each in list_guards(project).guards if each.in_force]


def _dater() -> Dater:
    @cache
    def blame(file: str) -> list[datetime | None]:
        try:
            return line_dates(Path(file))
        except EditRefused:  # A file that could not be edited is still read by agents.
            return []

    def date(rule: Written, lineage: Lineage) -> tuple[datetime, DatedBy]:
        known: list[tuple[datetime, DatedBy]] = [(time, "record") for time in lineage.adds]
        for wording, rewritten in lineage.by_hand.items():
            committed = first_committed(Path(rule.file), wording)
            known += [(rewritten, "record"), (committed or rewritten, "git")]
        if known:
            return min(known, key=lambda each: each[0])
        lines = blame(rule.file)[rule.start : rule.end]
        if lines and all(lines):
            return max(filter(None, lines)), "git"
        return datetime.fromtimestamp(os.path.getmtime(rule.file), UTC), "file time"

    return date
