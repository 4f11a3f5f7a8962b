"""The package as users get it: a wheel or a git URL, installed in a clean environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.git import git
from tests.support.shop import RULES, commit_rules, three_rules

ROOT = Path(__file__).parents[1]
#: Only the installer gets these: it needs them to reach a package index.
MACHINE = dict(os.environ)

pytestmark = pytest.mark.skipif(
    not os.environ.get("SAIDONCE_TEST_INSTALL"),
    reason="downloads packages: set SAIDONCE_TEST_INSTALL=1",
)


def install(folder, origin, extras):
    def run(*command):
        subprocess.run([sys.executable, "-m", *map(str, command)], env=MACHINE, check=True)

    source = f"git+file://localhost{ROOT.as_posix()}"  # Older pips want a host after a name.
    if origin == "wheel":
        run("build", "--wheel", "--outdir", folder / "dist", ROOT)
        source = next(folder.glob("dist/*.whl")).as_uri()
    run("venv", "--without-pip", folder)
    run("pip", "--python", folder / "bin/python", "install", "-q", f"saidonce{extras} @ {source}")
    return folder / "bin"


@pytest.mark.parametrize("extras", ["", "[api,mcp,server]"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_from_a_clean_install(home, repo, tmp_path, origin, extras):
    programs = install(tmp_path / "clean", origin, extras)

    def saidonce(*arguments):
        command = [programs / "saidonce", *arguments]
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    three_rules(home, repo)
    rules = commit_rules(repo)
    assert json.loads(saidonce("reflect", "--apply", "1 3", "--json").stdout)["applied"] == [1, 3]
    assert git(repo, "log", "-1", "--format=%s") == "Add 2 rules in AGENTS.md"
    assert saidonce("undo").returncode == 0
    assert rules.read_text() == RULES
    assert "# Your job" in saidonce("reflect", "--brief").stdout
    assert saidonce("stats", "--html", str(home / "report.html")).returncode == 0
    assert saidonce("install", "claude-code", "pi", "opencode", "--yes").returncode == 0
    assert "Refused." in saidonce("demo").stdout
    served = saidonce("mcp")
    assert (served.returncode, "[mcp]" in served.stderr) == ((0, False) if extras else (1, True))
    assert (programs / "saidonce-hook").exists()
