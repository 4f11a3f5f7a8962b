import shlex

from tests.support.cli import saidonce
from tests.support.schedulers import stand_in
from tests.support.shop import commit_rules, three_rules
from tests.test_docs import blocks


def test_the_pages_commands_run(home, repo, monkeypatch):
    system = stand_in(home / "system", monkeypatch, "crontab", "launchctl")
    three_rules(home, repo)
    rules = commit_rules(repo)
    lines = "".join(blocks("docs/automatic.md", "console")).splitlines()
    shown = "".join(saidonce(*shlex.split(line)[2:]).out for line in lines)
    assert "soul (SOUL.md)" in shown and "pnpm" in rules.read_text()
    assert not any(held.read_bytes() for held in system.glob("*.held"))
