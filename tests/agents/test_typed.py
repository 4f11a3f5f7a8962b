import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.agents.cutting import end_of, start_of
from saidonce.agents.typed import Typed, typed_in


@pytest.mark.parametrize(
    "message",
    [
        "<task-notification>no, stop</task-notification>\nRead the result at /tmp/out",
        "<system-reminder>no, stop</system-reminder>",
        "<local-command-stdout>no, stop</local-command-stdout>",
        "<bash-input>echo no</bash-input>",
        "<some_new_wrapper>no, stop</some_new_wrapper>",
        "# AGENTS.md instructions for /w\n\n<INSTRUCTIONS>never push</INSTRUCTIONS>",
        "# AGENTS.md instructions\n\nNever push.",
        "Stop hook feedback:\nno, stop",
        "<command-name>/model</command-name><command-args>small</command-args>",
        "<command-name>/reflect</command-name><command-args>1 3</command-args>",
        "$reflect 1 3",
        "[Image #1] [Image #2]",
        "@docs/plan.md",
    ],
)
def test_software_wrote_it(message):
    assert typed_in(message) == Typed()


@pytest.mark.parametrize(
    "message",
    [
        "# AGENTS.md instructions are too long, trim them",
        "# AGENTS.md instructions for tests are wrong",
        "why is there a <system-reminder> tag in the output?",
        "strip `<system-reminder>x</system-reminder>` before saving",
        "<div>hi</div>",
        "it prints [Request interrupted by user] twice",
        "[Image #1] the button is off centre",
        "/tmp is full, clean up after tests",
    ],
)
def test_a_person_typed_it(message):
    assert typed_in(message) == Typed(message)


@pytest.mark.parametrize(
    ("message", "skill"),
    [
        ("<ide_opened_file>a.py</ide_opened_file>\nuse tabs", ""),
        ("<hook_context>a</hook_context>use tabs<system-reminder>b</system-reminder>", ""),
        ("# Context from my IDE setup:\n\n## My request for Codex:\nuse tabs", ""),
        ("use tabs\n--- Content from referenced files ---\nnever use tabs", ""),
        ("<user_query>use tabs</user_query>", ""),
        ("<command-name>/style</command-name>\n<command-args>use tabs</command-args>", "style"),
        ('<skill name="style" location="/s">\nNever wrap.\n</skill>\n\nuse tabs', "style"),
    ],
)
def test_wrappers_are_stripped(message, skill):
    assert typed_in(message) == Typed("use tabs", skill)


@given(
    st.lists(st.sampled_from(["a", "不对", "sk-0123456789", "\n"]), max_size=30), st.integers(5, 60)
)
def test_a_cut_never_splits_a_token(words, limit):
    text = " ".join(words)
    for cut in (start_of(text, limit), end_of(text, limit)):
        assert len(cut) <= limit
        assert {word for word in cut.strip("…").split() if word.isascii()} <= set(words)


def test_a_cut_keeps_no_part_of_a_key_block():
    text = "before\n-----BEGIN KEY-----\n" + "AAAA\n" * 20 + "-----END KEY-----\nafter"
    assert (start_of(text, 60), end_of(text, 60)) == ("before…", "…after")


def test_text_without_spaces_is_still_kept():
    assert start_of("不对" * 50, 11) == "不对" * 5 + "…"
