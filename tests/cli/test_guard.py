import json
from datetime import UTC, datetime

import pytest

from saidonce.cli.main import main
from tests.support.git import git
from tests.support.guards import NO_NPM, is_refused, put_guards
from tests.support.transcripts import Runs, Says, Writes, claude_session

ADD = ["guard", "add", "--command", "npm install", "--reason", "Use pnpm install."]


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        shown = capsys.readouterr()
        assert stop.value.code == status, shown.err
        return json.loads(shown.out) if "--json" in arguments else shown.out + shown.err

    return run


def corrected_session(home, repo, day=1, words="No, don't use npm. I told you to use pnpm."):
    steps = ["add zod", Runs("npm install zod"), Says("Done."), words, Runs("pnpm add zod")]
    start = datetime(2026, 3, day, tzinfo=UTC)
    claude_session(home, repo, steps, session_id=f"session-{day}", start=start)


def test_add_and_remove_are_committed_and_can_be_undone(run, repo):
    assert run(*ADD, "--yes", "--json")["applied"] == [1]
    assert git(repo, "log", "-1", "--format=%s") == "Add 1 guard in saidonce-guards.toml"
    assert is_refused(repo, "npm install")
    assert "already in force" in run(*ADD, "--yes")

    run("guard", "remove", "npm", "install")
    assert not is_refused(repo, "npm install")
    run("undo")
    assert is_refused(repo, "npm install")
    [listed] = run("guard", "list", "--json")["guards"]
    assert (listed["pattern"], listed["status"], listed["fired"]) == ("npm install", "active", 2)

    run("undo")
    assert not (repo / "saidonce-guards.toml").exists()
    assert git(repo, "status", "--porcelain") == ""


def test_nothing_is_written_before_approval_and_the_backtest_is_shown(run, home, repo):
    corrected_session(home, repo)
    claude_session(home, repo, ["set up", Runs("cd web && npm i"), Says("Done."), "thanks"])
    shown = run(*ADD)
    assert "stopped 2 of 3 recorded calls; you corrected or refused 1" in shown
    assert "`cd web && npm i`" in shown
    assert not (repo / "saidonce-guards.toml").exists()
    run("review", "1")
    [listed] = run("guard", "test", "--json")["guards"]
    assert (listed["status"], listed["backtest"]["stopped"]) == ("active", 2)


def test_a_content_guard_is_backtested_on_the_transcripts(run, home, repo):
    claude_session(home, repo, ["debug it", Writes(str(repo / "a.js"), "console.log(1)")])
    assert "stopped 1 of 1" in run("guard", "add", "--content", r"console\.log", "--reason", "No.")


def test_reflect_offers_a_guard_for_a_written_rule_that_was_broken(run, home, repo):
    (repo / "CLAUDE.md").write_text("# Rules\n\n- Never run `npm install`; use pnpm.\n")
    corrected_session(home, repo)
    proposal = run("reflect", "--apply", "all", "--json")["proposals"][-1]
    assert (proposal["action"], proposal["guard"]["pattern"]) == ("guard", "npm install")
    assert is_refused(repo, "npm install")


def test_a_new_rule_is_not_guarded_until_it_is_broken(run, home, repo):
    for day in (1, 2, 3, 4, 5):
        corrected_session(home, repo, day, "No. Never run `npm install`.")
    assert [p["action"] for p in run("reflect", "--apply", "all", "--json")["proposals"]] == ["add"]
    assert run("reflect", "--json")["proposals"] == []
    corrected_session(home, repo, 6, "No. Never run `npm install`.")
    assert "guard" in [p["action"] for p in run("reflect", "--json")["proposals"]]


def test_trying_pausing_and_trusting(run, repo):
    put_guards(repo, NO_NPM, trusted=False)
    assert "saidonce trust" in run("guard", "list")
    assert run("guard", "test", "npm i", "--json")["verdict"] == "allowed"
    run("trust", "--yes")
    assert run("guard", "test", "npm", "-g", "i").startswith("Refused.")
    assert run("guard", "pause", "1", "--json")["status"] == "paused"
    assert not is_refused(repo, "npm install")
    assert run("guard", "resume", "npm install", "--json")["fired"] == 0
    assert is_refused(repo, "npm install")


def test_an_absolute_path_in_the_project_is_shared_as_a_relative_one(run, repo):
    run("guard", "add", "--path", str(repo / "dist"), "--reason", "Built.", "--warn", "--yes")
    assert str(repo) not in (repo / "saidonce-guards.toml").read_text()
    assert run("guard", "test", "--path", "dist/a.js", "--json")["verdict"] == "warned"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "--reason", "No."], "exactly one"),
        (["add", "--command", "a", "--path", "b", "--reason", "No."], "exactly one"),
        (["add", "--content", "(", "--reason", "No."], "regular expression"),
        (["add", "--command", "ls", "--reason", " "], "reason"),
        (["add", "--content", "ghp_" + "a1B2c3" * 6, "--reason", "No."], "secret"),
        (["remove", "7"], "No guard"),
    ],
)
def test_a_wrong_call_names_its_cause(run, arguments, cause):
    assert cause in run("guard", *arguments, "--yes", status=2)


def test_a_broken_file_is_left_alone(run, repo):
    (repo / "saidonce-guards.toml").write_text("[[guard]\n")
    assert "line 1" in run(*ADD, "--yes", status=1)
    assert (repo / "saidonce-guards.toml").read_text() == "[[guard]\n"
    assert "line 1" in run("guard", "list")
