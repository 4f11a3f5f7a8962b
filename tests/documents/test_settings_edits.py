import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import EditRefused
from saidonce.documents.json_edits import JsonText
from saidonce.documents.toml_edits import with_table, without_table

TEXT = st.text('ab"\\/*{[,: é', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
KEYS, SERVER = ("servers", "ours"), {"command": "/a b/it's", "args": ["mcp"]}


@given(
    others=st.dictionaries(TEXT, VALUES, max_size=3),
    present=st.none() | st.lists(VALUES, max_size=2),
    indent=st.sampled_from([None, 1, 4, "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    dialect=st.sampled_from(["strict", "comments", "jsonc"]),
)
def test_json_comes_back_as_it_was(others, present, indent, newline, dialect):
    value = others if present is None else {"hooks": {"Start": present}} | others
    text = json.dumps(value, indent=indent).replace("\n", newline)
    settings = JsonText(text, "a.json", dialect, {})
    settings.append(("hooks", "Start"), SERVER)
    assert json.loads(settings.text) == others | {"hooks": {"Start": [*(present or []), SERVER]}}
    settings.remove(("hooks", "Start", len(present or [])))
    assert settings.text == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a = 1",
        "\ufeffa = 1\r\n\r\n",
        '[servers.theirs]\ncommand = "x"\n\n[other]\nb = 2 # Why.\n',
    ],
)
@pytest.mark.parametrize("later", ["", "\n[later]\nc = 3\n", "\n# About later.\n[later]\nc = 3\n"])
def test_a_toml_table_comes_and_goes(text, later):
    added = with_table(text, "a.toml", KEYS, SERVER)
    assert added.startswith(text) and with_table(added, "a.toml", KEYS, SERVER) == added
    assert tomllib.loads(added.lstrip("\ufeff"))["servers"]["ours"] == SERVER
    assert without_table(added + later, "a.toml", KEYS).split() == (text + later).split()
    assert without_table(added, "a.toml", KEYS) == text


@pytest.mark.parametrize("text", ["a = ", "servers = { theirs = 1 }", "servers = 1"])
def test_toml_that_cannot_take_the_table_is_refused(text):
    with pytest.raises(EditRefused, match="left alone"):
        with_table(text, "a.toml", KEYS, SERVER)
