"""Short ways to edit a text, and generators of awkward markdown."""

from datetime import date

from hypothesis import strategies as st

from saidonce.core.proposals import Proposal
from saidonce.documents.layouts import layout_named

TODAY = date(2026, 5, 17)


def edit(document, action, text="", *, layout="sections", today=TODAY, **fields):
    proposal = Proposal(action=action, text=text, **fields)
    return layout_named(layout).apply(document, proposal, today)


def add(document, text, section="Tools", **fields):
    return edit(document, "add", text, section=section, **fields)


def rule_texts(document, layout="sections"):
    return [rule.text for rule in layout_named(layout).rules(document)]


_LINES = [
    *["", "", "", "", "# Shop", "## Tools", "## Tests", "### Deep", "Tools", "===", "---", "***"],
    *["- one {}", "- two {}", "* star {}", "  - nested {}", "1. first {}", "9) ninth {}", "-"],
    *["-\ttabbed {}", "- - twice {}", "Prose {}.", "Never:", "  wrapped {}", "    code {}"],
    *["> quoted {}", "> - listed {}", "```", "~~~", "<!--", "-->", "<!-- note -->", "<rules>"],
    *["</rules>", "<pre>", "| a | b |", "|---|---|", "[link]: /x", "@notes.md", "form\ffeed {}"],
    *["a\u2028b {}", " ", "\f", "\xa0", "<!-- BEGIN gen -->\n- made {}\n<!-- END gen -->"],
]
_FRAGMENTS = [
    *["\n", "\r", " ", " ", "#", "## ", "```", "`", "~~~", "<!--", "-->", "<b>", "<script>", "- "],
    *["1. ", ">", "@", "@x.md", "@~/y", "\\", "[a]: ", "![a](b)", "---", "=", "|", "*", "_", ":"],
    *["\x00", "\x1b[2J", "\u2028", "\u202e", "\ufeff", "\t", "word", "é", "<!-- END gen -->"],
]


@st.composite
def documents(draw):
    lines = draw(st.lists(st.sampled_from(_LINES), max_size=16))
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])))
    text = "".join(line.format(number) + draw(ends) for number, line in enumerate(lines))
    return draw(st.sampled_from(["", "\ufeff"])) + draw(st.sampled_from([text, text.rstrip()]))


hostile_words = st.lists(st.sampled_from(_FRAGMENTS) | st.text(max_size=3), max_size=8).map("".join)
