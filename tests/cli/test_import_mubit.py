"""Lessons from a Mubit endpoint: a scripted one, and saidonce's own service."""

import httpx2
import pytest

from tests.support.cli import saidonce
from tests.support.older_tools import LEAK, SECRET, mubit_endpoint
from tests.support.service import Api
from tests.support.shop import STAGING, say, stored_bytes

KEY = "mbt_invented"
FIRST = {
    "lessons": [
        {"content": "Run make check first", "scope": "run", "source_run_id": "cc-shop-0a1b2c3d"},
        {"content": "Drafts go in posts/", "scope": "run", "source_run_id": "cc-blog-0a1b2c3d"},
        {"content": "Squash everything", "scope": "global", "validation_status": "rejected"},
    ],
    "next_cursor": "1",
}
SECOND = {
    "lessons": [
        {"content": "Answer briefly", "scope": "org", "lesson_type": "rule", "importance": "high"},
        {"content": f"Deploy with {LEAK}", "scope": "session", "rationale": None},
        {"content": " "},
        {"content": "Odd", "scope": "galaxy"},
    ]
}


@pytest.fixture(autouse=True)
def key(monkeypatch, repo):
    monkeypatch.setenv("MUBIT_API_KEY", KEY)


def lessons():
    return {
        each["content"]: each for each in saidonce("lessons", "--all", "--json").json["lessons"]
    }


def test_every_page_comes_in_with_its_reach(home, repo):
    with mubit_endpoint(FIRST, SECOND) as (url, requests):
        assert "Answer briefly" in saidonce("import", "--mubit", url).out and not lessons()
        ran = saidonce("import", "--mubit", f"{url}/v2/", "--mubit-user", "u1", "--yes", "--json")
    assert requests[-1] == (
        "/v2/control/lessons",
        f"Bearer {KEY}",
        {"limit": 500, "cursor": "1", "user_id": "u1"},
    )
    assert len(ran.json["parts"][0]["left_out"]) == 3
    assert {text: lesson["scope"] for text, lesson in lessons().items()} == {
        "Run make check first": "session",
        "Drafts go in posts/": "run",
        "Answer briefly": "global",
        "Deploy with API_TOKEN=[redacted]": "session",
    }
    assert lessons()["Answer briefly"]["importance"] == "high"
    assert not any(secret.encode() in stored_bytes(home) for secret in (SECRET, KEY))
    say(home, repo, STAGING)
    assert saidonce("reflect", "--apply", "all", "--json").json["applied"] == [1]


def test_a_second_import_neither_repeats_nor_revives():
    with mubit_endpoint(FIRST, SECOND) as (url, _):
        saidonce("import", "--mubit", url, "--yes")
        saidonce("lessons", "--delete", lessons()["Answer briefly"]["lesson_id"])
        before = lessons()
        assert "Nothing new" in saidonce("import", "--mubit", url, "--yes").out
    assert lessons() == before


def test_an_endpoint_is_contacted_only_when_named_and_with_a_key(monkeypatch):
    with mubit_endpoint(SECOND) as (url, requests):
        monkeypatch.setenv("MUBIT_ENDPOINT", url)
        assert "--mubit" in saidonce("import", "--yes").err
        monkeypatch.delenv("MUBIT_API_KEY")
        assert "MUBIT_API_KEY" in saidonce("import", "--mubit", url, status=1).err
        assert "http://" in saidonce("import", "--mubit", url[len("http://") :], status=2).err
    assert requests == []


@pytest.mark.parametrize(
    ("page", "status", "cause"),
    [
        ("", 401, "Check MUBIT_API_KEY"),
        ("<html>", 200, "JSON"),
        ({}, 200, "no list"),
        ("", 307, "307"),
    ],
)
def test_a_wrong_answer_is_named(page, status, cause):
    with mubit_endpoint(page, status=status, headers=[("Location", "/moved")]) as (url, requests):
        assert cause in saidonce("import", "--mubit", url, "--yes", status=1).err
    assert len(requests) == 1


def test_a_listing_that_never_ends_is_reported():
    with mubit_endpoint(FIRST, FIRST) as (url, _):
        assert "did not end" in saidonce("import", "--mubit", url).out


def test_lessons_come_from_a_real_service(start_server, database_url, monkeypatch):
    key = saidonce("keys", "create", "acme", "--json", "--database", database_url).json["key"]
    monkeypatch.setenv("MUBIT_API_KEY", key)
    url = start_server().url
    with httpx2.Client(base_url=url) as http:
        given = [{"content": "Answer briefly", "scope": "global", "conditions": ["in chat"]}]
        Api(http, key).post("reflect", run_id="r1", lessons=given)
    saidonce("import", "--mubit", url, "--yes")
    assert lessons()["Answer briefly"]["conditions"] == ["in chat"]
