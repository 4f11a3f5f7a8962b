from datetime import date

import pytest

from saidonce.core.errors import EditRefused
from saidonce.documents.patches import patch_between, revert
from saidonce.documents.tendencies import Tendency, tendencies
from tests.support.documents import add, edit, rule_texts

LAYOUT = "self-model"
FILE = """\
---
name: Self-Model
---
# Self-Model

Last updated: 2025-01-02

Some prose.

## Known Tendencies

### Long answers
**What I do:** Explain far more
than was asked
**Correction:** Answer first
**Confidence:** 0.7

My own note.

### Early commits
**DEPRECATED** — no longer observed as of 2025-01-02.
**What I do:** Commit before testing
**Confidence:** high
"""
STAMPED = FILE.replace("updated: 2025-01-02", "updated: 2026-05-17")


def test_tendencies_are_read_with_wrapped_and_missing_fields():
    assert tendencies(FILE) == [
        Tendency("Long answers", "Explain far more than was asked", "", "Answer first", 0.7),
        Tendency("Early commits", "Commit before testing", deprecated=True),
    ]
    assert rule_texts(FILE, LAYOUT) == ["Answer first"]


def test_an_empty_text_gets_the_skeleton():
    after = add("", "Ask", "Guessing", layout=LAYOUT, trigger="Vague\ntasks", reason="Seen twice")

    assert after == (
        "# Self-Model\n\nLast updated: 2026-05-17\n\n## Known Tendencies\n\n### Guessing\n"
        "**What I do:** Guessing\n**Trigger:** Vague tasks\n**Correction:** Ask\n"
        "**Confidence:** 0.5\n**Evidence:** Seen twice\n"
    )


def test_a_known_name_is_updated_in_place():
    after = add(FILE, "Be brief", "long answers", layout=LAYOUT, confidence=0.9, trigger="Always")

    assert after == STAMPED.replace("Answer first", "Be brief").replace(
        "0.7\n", "0.9\n**Trigger:** Always\n"
    )


def test_a_deprecated_tendency_seen_again_is_in_force_again():
    after = add(FILE, "Test first", "Early commits", layout=LAYOUT)

    assert rule_texts(after, LAYOUT) == ["Answer first", "Test first"]
    assert after.count("### Early commits") == 1


@pytest.mark.parametrize("named", ["Long answers", "Answer first"])
def test_removing_marks_a_tendency_as_deprecated(named):
    mark = "**DEPRECATED** — no longer observed as of 2026-05-17.\n"

    after = edit(FILE, "remove", replaces=[named], layout=LAYOUT)

    assert after == STAMPED.replace("Long answers\n", "Long answers\n" + mark)


def test_a_tendency_written_twice_counts_once_and_is_deprecated_everywhere():
    text = FILE + "\n### Long answers\n**Correction:** Cut it\n"

    assert rule_texts(text, LAYOUT) == ["Cut it"]
    assert edit(text, "remove", replaces=["Cut it"], layout=LAYOUT).count("DEPRECATED") == 3


def test_a_merge_keeps_one_tendency_and_deprecates_the_other():
    text = add(FILE, "No preamble", "Padding", layout=LAYOUT)

    after = edit(text, "merge", "Be brief", replaces=["Answer first", "Padding"], layout=LAYOUT)

    assert rule_texts(after, LAYOUT) == ["Be brief"]
    assert len(tendencies(after)) == 3


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("remove", {"replaces": ["Early commits"]}, "No rule"),
        ("add", {"section": "Other"}, "already says"),
        ("add", {"section": "Long answers", "confidence": 0.7}, "already says"),
    ],
)
def test_an_edit_that_changes_nothing_is_refused(action, fields, cause):
    with pytest.raises(EditRefused, match=cause):
        edit(FILE, action, "Answer first", layout=LAYOUT, **fields)


def test_the_first_tendency_is_taken_back_after_a_later_days_edit():
    first = add("", "Ask", "Guessing", layout=LAYOUT)
    later = {"layout": LAYOUT, "today": date(2026, 6, 1)}

    reverted = revert(add(first, "Cut it", "Padding", **later), patch_between("", first))

    assert reverted == add("", "Cut it", "Padding", **later)


def test_a_deprecation_is_taken_back_beside_an_equal_one():
    text = add(FILE, "Cut it", "Padding", layout=LAYOUT)
    one = edit(text, "remove", replaces=["Padding"], layout=LAYOUT)
    both = edit(one, "remove", replaces=["Long answers"], layout=LAYOUT)

    assert rule_texts(revert(both, patch_between(text, one)), LAYOUT) == ["Cut it"]
