"""What any release stored opens whole in this one."""

import json
import sqlite3
from contextlib import closing

import pytest

from saidonce.store.schema import REVISION
from tests.released.write_store import FOLDER, answers, spellings
from tests.support.cli import saidonce
from tests.support.shop import RULES


@pytest.fixture(params=sorted(FOLDER.glob("*.json")), ids=lambda file: file.stem)
def released(request, home):
    stored = request.param.read_text()
    for mark, written in spellings(home).items():
        stored = stored.replace(mark, written)
    fixture = json.loads(stored)
    for name, text in fixture["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    with closing(sqlite3.connect(home / "state/store.db")) as database:
        database.executescript("\n".join(fixture["dump"]))
    return fixture


def as_known_then(now, then):
    """Without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_known_then(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_known_then, now, then))
    return now


def test_this_schema_has_a_fixture():
    assert (FOLDER / f"{REVISION}.json").exists(), "run: python -m tests.released.write_store"


def test_it_answers_as_it_did(released):
    then = released["answers"]
    assert as_known_then(answers(released["key"]), then) == then


def test_what_waited_can_be_applied_and_what_was_applied_taken_back(released, folder):
    saidonce("review", "all")
    assert "Commit the lock file." in (folder / "AGENTS.md").read_text()
    for reflection in saidonce("history", "--json").json["reflections"]:
        if reflection["applied"]:
            saidonce("undo", reflection["id"])
    assert (folder / "AGENTS.md").read_text() == RULES
