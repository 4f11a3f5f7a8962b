import pytest

from saidonce.documents import sections
from saidonce.documents.imports import imported_files
from saidonce.documents.outline import outline_of

FILE = """\
---
paths:
  - "src/**"
---
Shop
====

Prose that
wraps.

- Item\fwith\u2028odd breaks
  and a second line
  1. Nested

```sh
# not a heading
- not a rule
```

<!--
- hidden
-->

| a | b |
|---|---|
| 1 | 2 |

## Tools ##
<rules>
* Inside a tag
</rules>

@notes.md
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_rules_have_their_exact_lines(line_end, bom):
    rules = sections.rules(bom + FILE.rstrip().replace("\n", line_end))

    assert [(rule.text, rule.section, rule.start, rule.end) for rule in rules] == [
        ("Prose that wraps.", "Shop", 7, 9),
        ("Item\fwith\u2028odd breaks and a second line", "Shop", 10, 12),
        ("Nested", "Shop", 12, 13),
        ("Inside a tag", "Tools", 29, 30),
    ]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<!-- BEGIN:framework-rules -->", "<!-- END:framework-rules -->"),
        ("<!-- BEGIN TRACKER v:1 hash:9f -->", "<!-- END TRACKER -->"),
        ("<!-- PLANNER:START -->", "<!-- PLANNER:END -->"),
        ("<!-- build configuration start-->", "<!-- build configuration end-->"),
        ("<!-- start: Team standards -->", "<!-- end: Team standards -->"),
        ("<!-- Begin generated notes -->", "<!-- End of generated notes -->"),
        ("<!-- proxy-notes v2 -->", "<!-- /proxy-notes -->"),
        ('<!-- SW:SECTION:start version="1.0.1" -->', "<!-- SW:END:start -->"),
        ("<claude-mem-context>", "</claude-mem-context>"),
    ],
)
def test_generated_blocks_are_recognised(start, end):
    marked = outline_of(f"Mine.\n\n{start}\n## Theirs\n- a\n{end}\n\nMine.\n").marked

    assert (marked.regions, marked.fault) == ([range(2, 6)], "")


@pytest.mark.parametrize(
    "text",
    [
        "<!-- Start with the tests -->",
        "<!-- end of file -->",
        "<!-- front-end -->",
        "<!-- quick start -->",
        "<!-- prettier-ignore-start -->",
        "```\n<!-- BEGIN example -->\n```",
        "Write `<!-- BEGIN example -->` first.",
        "<!-- MANUAL ADDITIONS START -->\n<!-- MANUAL ADDITIONS END -->",
    ],
)
def test_other_comments_are_not_markers(text):
    marked = outline_of(text).marked

    assert (marked.regions, marked.fault) == ([], "")


def test_imports_are_followed_once_and_not_in_code(folder, home):
    (folder / "docs").mkdir()
    for name in ("span.md", "fenced.md", "escaped.md", "docs/b c.md", "../mine.md"):
        (folder / name).write_text("x")
    (folder / "docs/a.md").write_text("@b\\ c.md\n@../CLAUDE.md\n")
    (folder / "CLAUDE.md").write_text(
        "See @./docs/a.md, and `@span.md` or \\@escaped.md.\n```\n@fenced.md\n```\n"
        "- @~/mine.md @missing.md me@span.md @docs\n"
    )

    assert imported_files(folder / "CLAUDE.md") == [
        folder / "docs/a.md",
        home / "mine.md",
        folder / "docs/b c.md",
    ]
