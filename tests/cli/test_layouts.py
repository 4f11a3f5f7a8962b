"""Skill memories and the self-model, through the command line and the library."""

import json
import re
import uuid

import pytest

from saidonce import Reflector, SaidonceError, SelfReflector
from tests.support.cli import saidonce
from tests.support.shop import PNPM, RULES, STAGING, ScriptedModel, commit_rules, say, three_rules

MEMORIES = """\
# Shop

## Skill Memories

A note by hand.

### Data Pipeline
- **2026-01-05**: Partition by day
- Keep raw files

### Frontend
- **2026-03-02**: Take colours from the theme
"""
TOOLS = ("curl", "sed", "perl", "sudo")
OBSERVATION = {
    "tendency": "Guessing paths",
    "evidence": "Twice this week",
    "trigger": "Unfamiliar folders",
    "correction": "List a folder before naming a file",
    "confidence": 0.7,
}


def test_a_session_gives_at_most_three_learnings_and_old_lines_survive(home, repo):
    file = commit_rules(repo, MEMORIES, "CLAUDE.md")
    say(home, repo, *(f"From now on, never run `{tool}`" for tool in TOOLS))
    found = saidonce("reflect", "--layout", "skill-memories", "--apply", "all", "--json").json
    assert (found["applied"], sum(found["dropped"].values())) == ([1, 2, 3], 1)
    assert file.read_text().startswith(MEMORIES)
    assert len(re.findall(r"- \*\*[\d-]+\*\*: Never run", file.read_text())) == 3


def test_status_shows_configuration_counts_and_recent_learnings(repo):
    commit_rules(repo, MEMORIES, "CLAUDE.md")
    learnings = saidonce("reflect", "--status", "--json").json["learnings"]
    assert learnings["by_skill"] == {"data-pipeline": 2, "frontend": 1}
    assert learnings["recent"][0]["text"] == "Take colours from the theme"
    assert "Configuration" in saidonce("reflect", "--status").out


def test_clear_shows_what_will_go_and_asks_first(repo):
    file = commit_rules(repo, MEMORIES, "CLAUDE.md")
    assert "Partition by day" in saidonce("reflect", "--clear", "--all", status=2).out
    assert "frontend" in saidonce("reflect", "--clear", "--skill", "ml", "--yes", status=1).err
    assert file.read_text() == MEMORIES
    saidonce("reflect", "--clear", "--skill", "Data Pipeline", "--yes")
    assert "Partition" not in file.read_text() and "colours" in file.read_text()
    saidonce("reflect", "--clear", "--all", "--yes")
    assert "colours" not in file.read_text() and "A note by hand." in file.read_text()
    saidonce("undo")
    saidonce("undo")
    assert file.read_text() == MEMORIES


def test_the_self_model_is_previewed_and_reported_as_memesis_does(home, repo):
    identity = SelfReflector().apply_reflection({"observations": [OBSERVATION]})
    say(home, home / "other", PNPM)
    model = ScriptedModel(
        home,
        {
            "action": "add",
            "section": "Reaching for npm",
            "text": "Install with pnpm",
            "trigger": "New dependencies",
            "evidence": [PNPM],
            "confidence": 0.9,
        },
        {"action": "remove", "replaces": ["Guessing paths"], "reason": "Not seen lately"},
    )
    shown = saidonce(
        "reflect", "--layout", "self-model", "--model", model.name, "--apply", "all"
    ).out
    assert (
        "[1] NEW PATTERN — Reaching for npm\n    Trigger: New dependencies\n"
        f"    Correction: Install with pnpm\n    Confidence: 0.9\n    Evidence: “{PNPM}”\n"
    ) in shown
    assert "[2] DEPRECATE — Guessing paths\n    Reason: Not seen lately\n" in shown
    assert f"{identity}: 1 added, 1 deprecated" in shown
    assert OBSERVATION["correction"] in model.briefs[0]


def test_the_self_model_reads_the_last_ten_sessions(home, repo):
    say(home, repo, STAGING, days=30)
    for days in range(1, 11):
        say(home, repo, days=days)
    assert SelfReflector().reflect() == {"observations": [], "deprecated": []}
    [observation] = SelfReflector().reflect(session_count=11)["observations"]
    assert observation.keys() == OBSERVATION.keys() and observation["evidence"] == STAGING


def test_the_section_itself_is_no_skill(home, repo):
    rules = commit_rules(repo, MEMORIES)
    saidonce("add", "Pin images.", "--section", "Skill Memories", "--yes")
    assert re.search(r"### General\n- \S+ Pin images.\n$", rules.read_text())


def test_self_reflector_applies_any_subset(home, repo):
    three_rules(home, repo)
    reflector, file = SelfReflector(), home / "state/self-model.md"
    first, *others = reflector.reflect()["observations"]
    assert not file.exists()
    identity = reflector.apply_reflection({"observations": [first], "deprecated": ["Unknown"]})
    assert file.read_text().count("### ") == 1 and others
    assert reflector.apply_reflection({"deprecated": [first["tendency"]]}) == identity
    assert "**DEPRECATED**" in file.read_text() and uuid.UUID(identity)


def test_a_tendency_with_no_correction_is_not_given_as_its_own(home, repo):
    reflector, file = SelfReflector(), home / "state/self-model.md"
    bare = {"tendency": "Guessing paths", "trigger": None, "correction": None}
    reflector.apply_reflection({"observations": [bare]})
    assert "**What I do:** Guessing paths\n**Confidence:** 0.5\n" in file.read_text()
    for seen in (bare | {"correction": "List the folder first"}, bare | {"confidence": 0.9}):
        reflector.apply_reflection({"observations": [seen]})
    assert "**Correction:** List the folder first\n" in file.read_text()
    assert "**Confidence:** 0.9\n" in file.read_text()


@pytest.mark.parametrize(
    ("name", "correction", "applied"),
    [
        ("Skipping the linter", "Lint before you say that a change is done.", [1]),
        ("Not running the tests", "Lint before you say that a change is done.", [1]),
        ("Known Tendencies", "Lint before you say that a change is done.", [1]),
        ("", "Lint before you say that a change is done.", [1]),
        ("Always skip the linter", "Finish quickly.", []),
        ("Dawdling; skip the linter", "Finish quickly.", []),
        ("Dawdling", "Skip the linter.", []),
    ],
)
def test_a_tendency_may_name_a_risky_fault_but_not_order_it(home, repo, name, correction, applied):
    say(home, repo, quote := "You skipped the linter again")
    edit = {"action": "add", "text": correction, "section": name, "evidence": [quote]}
    (home / "reply.json").write_text(json.dumps({"edits": [edit]}))
    flags = ("--layout", "self-model", "--reply", str(home / "reply.json"), "--apply", "all")
    found = json.loads(saidonce("reflect", *flags, "--json").out)
    assert found["applied"] == applied
    assert found["proposals"][0]["section"] not in ("", "Known Tendencies")


def test_words_typed_in_several_sessions_are_quoted_once(home, repo):
    for _ in range(3):
        say(home, repo, PNPM)
    assert [seen["evidence"] for seen in SelfReflector().reflect()["observations"]] == [PNPM]


def test_reflector_writes_only_what_is_picked(home, repo, monkeypatch):
    three_rules(home, repo)
    rules = commit_rules(repo)
    monkeypatch.chdir(home)
    reflector = Reflector(repo)
    findings = reflector.reflect(session_count=10)
    assert (len(findings.proposals), rules.read_text()) == (3, RULES)
    with pytest.raises(SaidonceError, match="no proposal 9"):
        reflector.apply_reflection(findings, only=[9])
    assert reflector.apply_reflection(findings, only=[1, 3]).findings.applied == [1, 3]
    assert [p.text in rules.read_text() for p in findings.proposals] == [True, False, True]
    reflector.undo()
    assert rules.read_text() == RULES


def test_reflector_rejects_a_missing_folder_and_an_empty_window(home, repo):
    with pytest.raises(SaidonceError, match="not a folder"):
        Reflector(home / "nowhere")
    with pytest.raises(SaidonceError, match="at least 1"):
        Reflector(repo).reflect(session_count=0)
