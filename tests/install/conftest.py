from functools import partial

import pytest

from tests.support.background import wait_for_worker
from tests.support.cli import saidonce
from tests.support.installed import take_off_path

#: A person's trust in the TUI, which test_real_terminals.py gives for real.
TRUSTING = {"codex": ["--dangerously-bypass-hook-trust"], "pi": ["--approve"]}


@pytest.fixture
def session(repo, real_agent, monkeypatch):
    """Installs saidonce in a real agent, and gives the function that runs one of its sessions."""

    def set_up(name, *options):
        agent = real_agent(name)
        if "--no-install" not in options:
            saidonce("install", name, "--yes", *options)
        take_off_path(monkeypatch)
        return partial(_run, agent)

    yield set_up
    wait_for_worker()


def _run(agent, prompt, *arguments):
    return agent.run(prompt, *TRUSTING.get(agent.name, []), *arguments)
