"""`reflect --status` and `reflect --clear`."""

from saidonce.cli.deciding import carry_out, conclude
from saidonce.cli.output import confirmed, print_json, say, short_path, show_table
from saidonce.cli.preview import show_findings
from saidonce.core.text import count_of
from saidonce.workflows import record
from saidonce.workflows.decisions import Decision
from saidonce.workflows.skill_memories import Learnings, propose_clearing
from saidonce.workflows.status import Status, status
from saidonce.workflows.workspace import Workspace


def show_status(workspace: Workspace, file: str, *, as_json: bool) -> None:
    current = status(workspace, file)
    if as_json:
        print_json(current)
        return
    _show_configuration(current)
    _show_learnings(current.learnings)
    if current.recent_rules and not current.learnings.recent:
        _heading("Recent learnings")
        for rule in current.recent_rules:
            say(rule, indent=2)


def clear(
    workspace: Workspace,
    file: str,
    skill: str | None,
    *,
    yes: bool,
    commit: bool | None,
    as_json: bool,
) -> None:
    findings = propose_clearing(workspace, skill, file)
    if not findings.proposals:
        conclude(workspace, findings, None, as_json=as_json)
        return
    if not as_json:
        show_findings(workspace, findings, commit=commit)
    if not confirmed(f"Remove {count_of(len(findings.proposals), 'learning')}?", yes=yes):
        say("No file was changed.", stderr=as_json)
        return
    record.keep(workspace, findings, shown=False)
    carry_out(workspace, findings, Decision(chosen=None, commit=commit), as_json=as_json)


def _show_configuration(current: Status) -> None:
    automatic, rules = current.automatic, count_of(current.rules, "rule")
    say(("Configuration", "bold"))
    for label, value in {
        "Target": f"{short_path(current.target)} ({current.layout}, {rules})",
        "Model": current.model,
        "Automatic": f"on ({automatic.model})" if automatic.enabled else "off",
        "Nudge": "on" if automatic.nudge else "off",
        "Per session": f"at most {count_of(current.max_per_session, 'skill learning')}",
        "Waiting": count_of(current.waiting, "proposal"),
    }.items():
        say((f"{label}:".ljust(13), "dim"), value, indent=2)


def _show_learnings(learnings: Learnings) -> None:
    if not learnings.by_skill:
        return
    _heading(f"Learnings per skill, in {short_path(learnings.file)}")
    total = ("Total", sum(learnings.by_skill.values()))
    show_table(["Skill", "Learnings"], [*learnings.by_skill.items(), total])
    _heading("Recent learnings")
    for memory in learnings.recent:
        say((f"{memory.date or 'undated'}  {memory.skill}: ", "dim"), memory.text, indent=2)


def _heading(title: str) -> None:
    say()
    say((title, "bold"))
