from datetime import date

import pytest

from saidonce.core.errors import EditRefused
from saidonce.documents.layouts import detect_layout, everything_said
from saidonce.documents.skill_memories import Memory, memories
from tests.support.documents import add, edit, rule_texts

LAYOUT = "skill-memories"
TEMPLATE = """\
<!-- SW:SECTION:reflect version="1.0.9" -->
## Skill Memories
- Boilerplate
<!-- SW:END:reflect -->
"""
FILE = f"""\
{TEMPLATE}
## Skill Memories

A note of mine.

### Data Pipeline
- **2025-01-02**: Load in batches
- Undated

### General
- **2025-13-45**: Be brief

---

- Not a memory
"""
NEW = "- **2026-05-17**: New\n"


def test_memories_are_read_by_skill():
    assert memories(FILE) == [
        Memory("data-pipeline", "Load in batches", date(2025, 1, 2)),
        Memory("data-pipeline", "Undated", None),
        Memory("general", "Be brief", None),
    ]
    assert rule_texts(FILE, LAYOUT) == ["Load in batches", "Undated", "Be brief"]
    assert {"Be brief", "Not a memory"} < {rule.text for rule in everything_said(FILE)}


def test_a_skills_own_file_is_read_and_extended():
    text = "# Qa Engineer Memory\n\n<!-- note -->\n\n## Learnings\n\n- **2025-01-02**: Seed first\n"

    assert memories(text) == [Memory("qa-engineer", "Seed first", date(2025, 1, 2))]
    assert add(text, "New", "qa-engineer", layout=LAYOUT) == text + NEW


def test_the_layout_is_told_from_the_text():
    assert [detect_layout(text) for text in (FILE, TEMPLATE, "", "## Known Tendencies\n")] == [
        "skill-memories",
        "sections",
        "sections",
        "self-model",
    ]


@pytest.mark.parametrize(
    ("skill", "after"),
    [
        ("data-pipeline", FILE.replace("- Undated\n", "- Undated\n" + NEW)),
        ("Data Pipeline", FILE.replace("- Undated\n", "- Undated\n" + NEW)),
        ("", FILE.replace("brief\n", "brief\n" + NEW)),
        ("backend", FILE.replace("### Data", f"### Backend\n{NEW}\n### Data")),
        ("tdd-cycle", FILE.replace("### General", f"### Tdd Cycle\n{NEW}\n### General")),
    ],
)
def test_a_learning_is_dated_and_everything_else_survives(skill, after):
    assert add(FILE, "New", skill, layout=LAYOUT) == after


SECTION = f"## Skill Memories\n\n### Testing\n\n{NEW}"
ORIGINAL = "---\n<!-- ↓ ORIGINAL ↓ -->\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", SECTION),
        (f"A.\n\n{ORIGINAL}", f"A.\n\n{SECTION}\n{ORIGINAL}"),
        (
            f"{TEMPLATE}\n## Z\n",
            f"{TEMPLATE}\n## Skill Memories\n\n### Testing\n{NEW}\n## Z\n",
        ),
    ],
)
def test_the_section_starts_where_specweave_puts_it(before, after):
    assert add(before, "New", "testing", layout=LAYOUT) == after


def test_a_known_learning_is_refused_whatever_its_date():
    with pytest.raises(EditRefused, match="already says"):
        add(FILE, "load in batches.", "testing", layout=LAYOUT)


def test_a_strengthened_learning_gets_todays_date():
    after = edit(FILE, "strengthen", "New", replaces=["Load in batches"], layout=LAYOUT)

    assert after == FILE.replace("- **2025-01-02**: Load in batches\n", NEW)


def test_a_skills_heading_goes_with_its_last_learning():
    after = edit(FILE, "remove", replaces=["Be brief"], layout=LAYOUT)

    assert after == FILE.replace("### General\n- **2025-13-45**: Be brief\n\n", "")


def test_the_skill_tells_equal_learnings_apart():
    text = FILE.replace("Undated", "Be brief")

    after = edit(text, "remove", replaces=["Be brief"], section="data-pipeline", layout=LAYOUT)

    assert after == FILE.replace("- Undated\n", "")
