"""An invented history with three known rules, and a scripted `cmd:` model."""

import json
import shlex
import sys
from datetime import UTC, datetime, timedelta

from tests.support.git import git
from tests.support.transcripts import Says, claude_session

PNPM = "No, use pnpm, not npm"
STAGING = "Never use git add ., stage files by name"
TESTS = "From now on, always run the tests before you commit"
RULES = "# Shop\n\n## Tooling\n\n- The app needs Node 22.\n"


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def say(home, project, *typed, days=1, **options):
    """One session in which the person types each of these after a bland reply."""
    messages = ["Add a date picker to the checkout page"]
    for text in typed:
        messages += [Says("I made the change."), text]
    return claude_session(home, project, messages, start=days_ago(days), **options)


def three_rules(home, project):
    say(home, project, PNPM, days=9, session_id="first")
    say(home, project, STAGING, "I told you: use pnpm instead of npm", days=5, session_id="second")
    say(home, project, TESTS, days=2, session_id="third")


def commit_rules(repo, text=RULES, name="AGENTS.md"):
    (repo / name).write_bytes(text.encode())
    git(repo, "add", name)
    git(repo, "commit", "-qm", "Add rules")
    return repo / name


def number_of(document, word):
    [number] = [p["number"] for p in document["proposals"] if word in p["text"]]
    return number


def stored_bytes(home):
    return b"".join(f.read_bytes() for f in (home / "state").rglob("*") if f.is_file())


def add(text, *quotes, **more):
    return {"action": "add", "text": text, "section": "Tooling", "evidence": quotes, **more}


class ScriptedModel:
    """A program that saves each brief and answers with `edits`, after running `prelude`."""

    def __init__(self, folder, *edits, prelude=""):
        self.folder = folder / "model"
        (self.folder / "briefs").mkdir(parents=True, exist_ok=True)
        script = self.folder / "model.py"
        script.write_text(
            "import sys, pathlib\n"
            "brief = sys.stdin.read()\n"
            f"saved = pathlib.Path({str(self.folder / 'briefs')!r})\n"
            "calls = len(list(saved.iterdir()))\n"
            "(saved / f'{calls:03}').write_text(brief)\n"
            f"{prelude}\n"
            f"print({json.dumps({'edits': edits})!r})\n"
        )
        self.name = f"cmd:{shlex.join([sys.executable, '-S', str(script)])}"

    @property
    def briefs(self):
        return [file.read_text() for file in sorted((self.folder / "briefs").iterdir())]
