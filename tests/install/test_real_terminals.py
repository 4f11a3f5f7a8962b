"""What a person sees and approves in the agents' own interfaces."""

import os
from contextlib import contextmanager, suppress

import pexpect
import psutil
import pytest

from tests.support.background import end
from tests.support.installed import checks, save
from tests.support.real_agents import FAKE_KEY
from tests.support.shop import TESTS, say
from tests.support.waiting import wait_for

CURSOR_QUESTION = r"\x1b\[6n"


@contextmanager
def terminal(command):
    environment = os.environ | {"TERM": "xterm-256color", "PWD": os.getcwd()}
    child = pexpect.spawn(command, env=environment, dimensions=(40, 160), timeout=120)
    try:
        yield child
    finally:
        program = psutil.Process(child.pid)
        for process in [*program.children(recursive=True), program]:
            with suppress(psutil.Error):
                process.kill()
        child.wait()


def read_until(child, word):
    while child.expect([word, CURSOR_QUESTION]):
        child.send("\x1b[1;1R")


@pytest.fixture(autouse=True)
def learning(home, repo):
    end(repo, say(home, repo, TESTS))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("claude-code", "claude"),
        ("pi", "pi"),
        ("gemini", "gemini"),
        ("opencode", "opencode --prompt Hello"),
    ],
)
def test_the_person_sees_the_nudge(home, repo, session, name, command):
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [FAKE_KEY[-20:]]},
        "projects": {str(repo): {"hasTrustDialogAccepted": True}},
    }
    save(home / ".claude.json", onboarded)
    session(name)
    with terminal(command) as child:
        read_until(child, "Detected:")
        read_until(child, "/reflect")


def test_codex_runs_the_hooks_once_the_person_trusts_them(session):
    session("codex")
    assert [topic for topic, *_ in checks("codex", status=1)] == ["trust"]
    with terminal("codex --no-daemon Hello") as child:
        read_until(child, "trusting")

        def selects_trust_all():
            child.send("2")  # A key that comes just as the question appears is dropped.
            return child.expect([pexpect.TIMEOUT, "2\\..*Trust"], timeout=2)

        wait_for(selects_trust_all)
        child.send("\r")
        read_until(child, r"\$reflect")
    assert checks("codex", status=0) == []
