"""What holds for any file and any proposal."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from saidonce.core.errors import EditRefused
from saidonce.documents.imports import mentions
from saidonce.documents.layouts import layout_named
from saidonce.documents.lines import unwrap
from saidonce.documents.outline import outline_of
from saidonce.documents.patches import patch_between, revert
from tests.support.documents import add, documents, edit, hostile_words, rule_texts

LAYOUTS = st.sampled_from(["sections", "skill-memories", "self-model"])
many = settings(max_examples=250)


def body_of(text):
    return [(b.kind, b.text, b.depth) for b in outline_of(text).blocks if b.kind != "heading"]


def lines_in(text):
    return {line.strip() for line in unwrap(text)[0]} - {""}


def is_one_insertion(before, after):
    return len(after) > len(before) and any(
        after.startswith(before[:cut]) and after.endswith(before[cut:])
        for cut in range(len(before) + 1)
    )


@many
@given(documents(), hostile_words, st.just("Tools") | hostile_words, LAYOUTS)
def test_an_addition_is_one_insertion_of_one_rule(before, text, section, layout):
    try:
        after = add(before, text, section, layout=layout)
    except EditRefused:
        return
    assert is_one_insertion(before, after)
    assert len(rule_texts(after, layout)) == len(rule_texts(before, layout)) + 1
    assert revert(after, patch_between(before, after)) == before


@many
@given(hostile_words, hostile_words)
def test_any_words_land_as_one_inert_item_under_one_heading(text, section):
    after = add("", f"{text} end", f"{section} end")

    tokens = MarkdownIt("commonmark").parse(after)
    opened = [token.type for token in tokens if token.nesting == 1]
    assert opened == ["heading_open", "bullet_list_open", "list_item_open", "paragraph_open"]
    inline = [child for token in tokens for child in token.children or []]
    assert not {"html_inline", "image"} & {child.type for child in inline}
    assert not [path for line in after.splitlines() for path in mentions(line)]
    assert len(after.splitlines()) == 3


@many
@given(documents(), st.sampled_from(["strengthen", "merge", "remove"]), hostile_words, st.data())
def test_a_rewrite_keeps_every_line_but_those_of_its_rules(before, action, text, data):
    before = add("", "Seed") + "\n" + before
    rules = layout_named("sections").rules(before)
    named = data.draw(st.lists(st.sampled_from(rules), min_size=1, max_size=3))
    try:
        after = edit(before, action, text, replaces=[rule.text for rule in named])
    except EditRefused:
        return
    gone = {line for rule in named for line in range(rule.start, rule.end)}
    kept = [line for n, line in enumerate(unwrap(before)[0]) if n not in gone and line.strip()]
    now = [line for line in unwrap(after)[0] if line.strip()]
    remaining = iter(line.rstrip("\r\n") for line in now)
    assert all(line.rstrip("\r\n") in remaining for line in kept)
    assert all(line in after for line in kept[:-1])
    assert len(now) == len(kept) + (action != "remove")
    assert revert(after, patch_between(before, after)) == before


@many
@given(documents() | st.text(), documents() | st.text())
def test_any_change_reverts_to_the_same_bytes(before, after):
    assert revert(after, patch_between(before, after)) == before


@many
@given(documents(), documents(), documents())
def test_reverting_in_an_unrelated_text_takes_none_of_its_own_lines(before, after, other):
    try:
        reverted = revert(other, patch_between(before, after))
    except EditRefused:
        return
    theirs = lines_in(other) - lines_in(after)
    assert theirs <= lines_in(reverted)


@many
@given(documents(), st.lists(st.sampled_from(["Tools", "Tests", "Git"]), max_size=4), st.data())
def test_added_rules_can_be_taken_back_in_any_order(original, names, data):
    text, patches = original, {}
    for number, section in enumerate(names):
        try:
            after = add(text, f"Rule {number}", section)
        except EditRefused:
            return
        patches[f"Rule {number}"], text = patch_between(text, after), after
    for rule in data.draw(st.permutations(list(patches))):
        expected = [other for other in rule_texts(text) if other != rule]
        text = revert(text, patches[rule])
        assert rule_texts(text) == expected
    assert "## Git" not in text
    # An empty heading that held two of the rules cannot be told from one that we made.
    assert body_of(text) == body_of(original)


@pytest.mark.parametrize("saved_as", ["as it is", "CRLF", "BOM"])
def test_a_rule_added_to_each_real_file_leaves_every_old_line(shared, saved_as):
    files = sorted((shared / "corpus/rules-files").iterdir())
    assert files
    for file in files:
        before = file.read_bytes().decode()
        if saved_as == "CRLF":
            before = before.replace("\r\n", "\n").replace("\n", "\r\n")
        elif saved_as == "BOM":
            before = "\ufeff" + before.removeprefix("\ufeff")
        for section in ["Pears", *layout_named("sections").sections(before)[1:2]]:
            after = add(before, "Weigh pears in grams.", section)

            remaining = iter(unwrap(after)[0])
            assert all(line in remaining for line in unwrap(before)[0]), file.name
            assert rule_texts(after).count("Weigh pears in grams.") == 1
            assert revert(after, patch_between(before, after)) == before
