"""Settings, targets, sources and trust."""

import pytest

from tests.support.cli import saidonce
from tests.support.shop import PNPM, STAGING, ScriptedModel, say


def get(key):
    return saidonce("config", "get", key).json


def test_the_users_own_setting_beats_the_teams_which_beats_their_general_one(repo):
    for layer, value in ((["--user"], 4), (["--team"], 5), ([], 6)):
        saidonce("config", "set", "scopes.session_at", value, *layer)
        assert get("scopes.session_at") == value
    saidonce("config", "unset", "scopes.session_at")
    assert get("scopes.session_at") == 5
    assert "scopes.session_at = 5" in saidonce("config").out


def test_a_change_keeps_comments_and_line_ends(repo):
    (repo / "saidonce.toml").write_bytes(b"\xef\xbb\xbf# Ours\r\ncommit = false # why\r\n")
    assert get("commit") is False
    saidonce("config", "set", "--team", "include_headless", "true")
    expected = b"# Ours\r\ncommit = false # why\r\ninclude_headless = true\r\n"
    assert (repo / "saidonce.toml").read_bytes().endswith(expected)


@pytest.mark.parametrize(
    ("key", "value"),
    [("comit", "true"), ("commit", "maybe"), ("limits.day_cost", "-1"), ("a b", "1")],
)
def test_a_wrong_setting_is_refused(repo, home, key, value):
    saidonce("config", "set", key, value, status=2)
    assert not (home / "state/config.toml").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"commit = \n", "line 1"),
        (b"Commit = true\n", "unknown field `Commit`"),
        ("commit = true".encode("utf-16"), "UTF-8"),
        (b"exclude = []\n", "concerns all projects"),
        (b'[[targets.a.evidence]]\ntype = "url"\n', "needs `url`"),
        (b"#" * 1_000_001, "1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_the_cause(repo, content, cause):
    (repo / "saidonce.toml").write_bytes(content)
    error = saidonce("reflect", status=1).err
    assert "saidonce.toml" in error and cause in error


def test_the_databases_password_is_not_shown(repo):
    saidonce("config", "set", "database", "postgresql://app:hunter2@localhost/app")
    assert get("database") == "postgresql://app:***@localhost/app"


def test_a_cloned_files_commands_and_model_wait_for_trust_and_again_after_a_change(home, repo):
    model = ScriptedModel(home)
    settings = f"""model = '''{model.name}'''
        [targets.main]
        file = "AGENTS.md"
        evidence = [{{type = "sessions"}}, {{type = "command", command = "touch ran; echo Hello"}}]
    """
    (repo / "saidonce.toml").write_text(settings)
    say(home, repo, PNPM)
    assert "saidonce trust" in saidonce("reflect").err
    assert (model.briefs, (repo / "ran").exists()) == ([], False)
    assert "touch ran" in saidonce("trust").out
    saidonce("reflect")
    assert (len(model.briefs), (repo / "ran").exists()) == (1, True)
    (repo / "saidonce.toml").write_text(settings.replace("touch ran", "touch again"))
    saidonce("config", "set", "--team", "commit", "false")
    saidonce("reflect")
    assert not (repo / "again").exists()


@pytest.mark.parametrize(
    "settings",
    [
        'target = "../outside.md"',
        'target = "link.md"',
        'target = ".git/notes.md"',
        'targets.a.file = "~/outside.md"',
        'targets.a = {file = "AGENTS.md", prompt = "../outside.md"}',
        'targets.a = {file = "AGENTS.md", context = [{type = "files", paths = ["../*.md"]}]}',
        'targets.a = {file = "AGENTS.md", context = [{type = "files", paths = ["*.md"]}]}',
    ],
)
def test_a_cloned_file_reaches_nothing_outside_the_project(home, repo, settings):
    (home / "outside.md").write_text("- Private words.\n")
    (repo / "link.md").symlink_to(home / "outside.md")
    (repo / "saidonce.toml").write_text(settings)
    say(home, repo, PNPM)
    brief = saidonce("reflect", "--brief", "--json").json
    assert "Private words" not in brief["brief"]
    assert brief["target"] in (str(repo / "AGENTS.md"), str(repo / "CLAUDE.md"))


def test_a_failed_source_is_reported_and_never_taken_as_empty(home, repo):
    failing = '{type = "command", command = "echo no such table >&2; false"}'
    saidonce("config", "set", "targets.a", f'{{file = "SOUL.md", evidence = [{failing}]}}')
    assert "no such table" in saidonce("reflect", status=1).err
    say(home, repo, STAGING)
    saidonce("config", "set", "targets.a.evidence", f'[{failing}, {{type = "sessions"}}]')
    found = saidonce("reflect", "--json").json
    assert (found["skipped"], len(found["proposals"])) == ({"failed sources": 1}, 1)


def test_each_target_has_its_own_file_window_prompt_and_model(home, repo):
    say(home, repo, PNPM, days=9)
    say(home, repo, STAGING, days=1)
    model = ScriptedModel(home)
    (repo / "prompt.txt").write_text("Mind {fileName} like a gardener.")
    saidonce("config", "set", "targets.rules.file", "AGENTS.md")
    for key, value in {
        "file": "SOUL.md",
        "days": 3,
        "prompt": "prompt.txt",
        "model": model.name,
    }.items():
        saidonce("config", "set", f"targets.soul.{key}", value)
    assert len(saidonce("reflect", "--json").json["proposals"]) == 2
    assert saidonce("reflect", "soul", "--json").json["target"] == str(repo / "SOUL.md")
    [brief] = model.briefs
    assert "Mind SOUL.md like a gardener." in brief and STAGING in brief and PNPM not in brief
