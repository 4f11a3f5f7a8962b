"""The files that the real agents wrote. A turn is told by its length, so as to quote none."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.reading import calls, read_paths, texts, turns

LENGTHS = {
    "1111*.jsonl": [30, 45, 17, 15],
    "2222*.jsonl": [30, 45, 17, 15, 17, 20, 21, 21, 105, 15],
    "3333*.jsonl": [30, 45, 17, 17, 33, 45, 44, 23, 20, 15],
    "agent-*.jsonl": [],
    "rollout-*10-57-20*": [30, 45, 17, 15],
    "rollout-*11-00-16*": [30, 45, 122, 53, 13, 12, 23, 20, 15],
    "rollout-*11-02-04*": [21],
    "rollout-*11-02-05*": [30, 45, 17, 21, 15],
    "rollout-*11-02-18*": [86],
    "rollout-*11-02-19*": [],
    "rollout-*11-09-28*": [15],
    "rollout-*11-09-23*": [30, 45, 17, 15],
    "*11-00-12*": [30, 45, 17, 15],
    "*11-00-19*": [30, 45, 17, 15, 20, 21, 13, 12, 23, 15],
    "*11-11-23*": [30, 45, 17, 15],
    "*11-11-32*": [30, 45, 17, 15, 20, 21, 13, 12, 23, 15],
    "*0330405d*": [30, 45, 17, 15],
    "*8e5abe2c*": [20, 21, 21],
    "*22ccf5a4*": [30, 45, 17, 53, 15],
    "*69f3789e*": [30, 45, 17, 15, 17, 53, 15, 28, 15, 19, 15],
    "opencode.db": [30, 45, 17, 15, 30, 45, 17, 15, 20, 17, 96, 13, 15],
    "export.json": [30, 45, 17, 15, 20, 17, 96, 13, 15],
}


@pytest.mark.parametrize("name", LENGTHS)
def test_each_sample_gives_exactly_its_turns(shared, name):
    (path,) = (shared / "agents/samples").rglob(name)
    reading = read_paths(path)
    assert [len(text) for text in texts(reading)] == LENGTHS[name]
    assert set(reading.skipped) <= {"sub-agent sessions"}


@pytest.mark.parametrize(
    ("agent", "distinct"), [("claude-code", 20), ("pi", 10), ("pi-1.10", 10), ("opencode", 9)]
)
def test_forks_add_only_their_new_turns(shared, agent, distinct):
    found = turns(read_paths(shared / "agents/samples" / agent))
    assert len({turn.id for turn in found}) == distinct < len(found)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("3333*.jsonl", "ok ok ok refused refused unknown ok blocked"),
        ("2222*.jsonl", "ok ok ok failed ok blocked blocked blocked ok"),
        ("rollout-*11-00-16*", "failed failed failed refused ok ok blocked"),
        ("*11-11-32*", "ok ok ok failed ok blocked blocked unknown ok"),
        ("*69f3789e*", "ok ok ok failed ok refused"),
    ],
)
def test_outcomes(shared, name, expected):
    (path,) = (shared / "agents/samples").rglob(name)
    assert [call.outcome for call in calls(read_paths(path))] == expected.split()


def test_the_corpus_is_read(shared):
    script = Path(__file__).parents[2] / "scripts/reader_coverage.py"
    printed = subprocess.check_output([sys.executable, script, shared / "corpus"], text=True)
    typed, machine = (int(a) / int(b) for a, b in re.findall(r"(\d+) of (\d+)", printed))
    assert typed >= 0.98
    assert machine <= 0.1
