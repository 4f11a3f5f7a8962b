"""What is too large to hold is counted, and costs nothing else."""

import json
import tracemalloc

import pytest

from saidonce.agents import assembler, records
from saidonce.agents.discovery import identify
from saidonce.agents.reading import read
from tests.support.reading import calls, read_paths, texts
from tests.support.transcripts import BUILDERS, Runs, Says, claude_session

SCRIPT = ["Add a chart", Says("Added."), "No, use pnpm", Says("Right.")]
TYPED = ["Add a chart", "No, use pnpm"]


@pytest.mark.parametrize("name", sorted(set(BUILDERS) - {"opencode"}))
def test_a_line_past_the_limit_is_counted_and_never_held(home, folder, name):
    path = BUILDERS[name](home, folder, SCRIPT)
    content = path.read_bytes()
    at = content.index(b"\n", content.index(b"Added.")) + 1
    path.write_bytes(content[:at] + b"x" * (5 * records.LONGEST_LINE) + b"\n" + content[at:])
    tracemalloc.start()
    reading = read_paths(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    assert (texts(reading), reading.skipped) == (TYPED, {"lines too long to read": 1})
    assert peak < 4 * records.LONGEST_LINE


def test_reading_goes_on_past_a_long_line_without_counting_it_again(home, folder):
    long = ["Show the log", Says("x" * records.LONGEST_LINE), "Thanks"]
    path = claude_session(home, folder, long, session_id="s")
    first = read(identify([path]).transcripts[0])
    claude_session(home, folder, long + SCRIPT, session_id="s")
    second = read(identify([path]).transcripts[0], first.cursor)
    assert (first.skipped, second.skipped) == ({"lines too long to read": 1}, {})
    assert second.resumed
    assert texts(second)[-2:] == TYPED


@pytest.mark.parametrize("name", ["gemini", "specstory", "aider"])
def test_a_file_whose_messages_do_not_fit_is_counted(home, folder, monkeypatch, name):
    path = BUILDERS[name](home, folder, ["Show the log", Says("A line.\n" * 2_000)])
    assert texts(read_paths(path)) == ["Show the log"]
    monkeypatch.setattr(records, "LARGEST_DOCUMENT", 10_000)
    assert read_paths(path).skipped == {"files too large to read": 1}


@pytest.mark.parametrize("document", [{"projectHash": "a"}, {"info": {"id": "ses_1"}}])
def test_a_document_past_the_limit_is_counted(folder, monkeypatch, document):
    path = folder / "export.json"
    path.write_text(json.dumps(document | {"padding": "x" * 10_000}, indent=1))
    monkeypatch.setattr(records, "LARGEST_DOCUMENT", 10_000)
    assert read_paths(path).skipped == {"files too large to read": 1}


def test_words_after_a_huge_wrapper_are_read(home, folder):
    message = f"<system-reminder>{'x ' * 1_500_000}</system-reminder>No, use pnpm"
    assert texts(read_paths(claude_session(home, folder, [message]))) == ["No, use pnpm"]


def test_a_long_line_with_a_bad_byte_is_counted_and_not_mended(home, folder, monkeypatch):
    monkeypatch.setattr(records, "_LONGEST_MENDED", 10_000)
    path = claude_session(home, folder, ["Short @", "Long @" + "x " * 10_000])
    path.write_bytes(path.read_bytes().replace(b"@", b"\xff"))
    reading = read_paths(path)
    assert (texts(reading), reading.skipped) == (["Short \ufffd"], {"damaged lines": 1})


def test_a_session_keeps_its_turns_up_to_the_limit_and_counts_the_rest(home, folder, monkeypatch):
    monkeypatch.setattr(assembler, "SESSION_LIMIT", 20_000)
    script = [event for n in range(50) for event in (f"Step {n}", Runs(f"make {n}"), Says("Ok."))]
    reading = read_paths(claude_session(home, folder, script))
    kept = len(texts(reading))
    assert 0 < len(calls(reading)) <= kept < 50
    assert texts(reading) == [f"Step {n}" for n in range(kept)]
    assert reading.skipped == {"turns past the limit of one session": 50 - kept}
