"""What a person sees at a real terminal."""

import re

import pexpect
import pytest

from saidonce.cli.main import COMMANDS
from tests.support.cli import saidonce
from tests.support.shop import commit_rules, three_rules

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3\d|9\d)[;m]")
ESCAPE = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")


def at_terminal(line, columns=100):
    run = pexpect.spawn("saidonce", line.split(), dimensions=(40, columns), encoding="utf-8")
    shown = run.read(), run.wait()
    assert shown[1] == 0, shown[0]
    return shown[0]


@pytest.fixture
def used(home, repo, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("COLUMNS")
    three_rules(home, repo)
    commit_rules(repo)


def test_no_color_turns_colour_off(used, monkeypatch):
    assert COLOUR.search(at_terminal("reflect --again --apply none"))
    monkeypatch.setenv("NO_COLOR", "1")
    plain = at_terminal("reflect --again --apply none")
    assert "pnpm" in plain and not COLOUR.search(plain)


@pytest.mark.parametrize(
    "line", ["reflect --again --apply none", "scan", "history", "stats", "reflect --status"]
)
def test_output_fits_a_narrow_terminal(used, line):
    saidonce("reflect", "--apply", "1")
    lines = ESCAPE.sub("", at_terminal(line, columns=40)).splitlines()
    assert len(lines) > 1 and [each for each in lines if len(each) > 40] == []


def test_tab_completes_commands_and_flags_in_bash(used):
    shell = pexpect.spawn("bash", ["--norc"], encoding="utf-8", timeout=60)
    shell.sendline('eval "$(saidonce completion bash)"')
    shell.send("saidonce refl\t--lay\tself\t")
    shell.expect_exact("saidonce reflect --layout self-model")
    shell.close(force=True)


def test_every_command_has_help():
    for name in (name for group in COMMANDS.values() for name in group):
        assert f"Usage: saidonce {name}" in saidonce(name, "--help").out
