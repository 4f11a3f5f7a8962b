"""Real `saidonce serve` processes, with the real clients."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import mubit
import pytest

from tests.support.cli import saidonce
from tests.support.service import PNPM, Api, item
from tests.support.waiting import wait_for
from tests.test_docs import blocks

EXAMPLE = Path(__file__).parents[2] / "examples" / "assistant.py"
NO_RATE = ("--rate", "1000000")


@pytest.fixture
def key(database_url):
    return saidonce("keys", "create", "acme", "--json", "--database", database_url).json["key"]


def test_mubits_sdk_remembers_reflects_lists_and_deletes(start_server, key):
    url = start_server().url

    def client(run, api_key=key):
        # Without an endpoint the SDK would call its hosted service.
        return mubit.Client(endpoint=url, api_key=api_key, run_id=run)

    scopes = []
    for number in range(6):
        assert client(f"r{number}").memory.remember(PNPM)["status"] == "completed"
        scopes += [lesson["scope"] for lesson in client(f"r{number}").lessons.reflect()["lessons"]]
    assert scopes == ["run", "run", "session", "session", "session", "global"]

    later = client("later")
    (lesson,) = later.lessons.list(lane="legacy")["lessons"]
    assert "pnpm" in later.memory.recall("npm or pnpm?")["final_answer"]
    assert later.record_outcome(reference_id=lesson["id"], outcome="success")["reinforcement_count"]
    assert later.checkpoint(context_snapshot="Halfway")["checkpoint_id"]
    assert later.register_agent(agent_id="coder")["success"]
    later.lessons.create("Tag every release", lesson_type="rule", visibility="project")
    later.lessons.delete(lesson["id"])
    left = [(each["content"], each["scope"]) for each in later.lessons.list()]
    assert left == [("Tag every release", "global")]
    with pytest.raises(mubit.AuthenticationError):
        client("later", "mbt_wrong").lessons.reflect()


def test_the_example_app(start_server, key):
    command = [sys.executable, EXAMPLE, start_server().url, key]
    prompts = subprocess.check_output(command, text=True).split("---")[1:]
    assert ["emojis" in prompt for prompt in prompts] == [True, False, False]


def test_an_endless_chunked_body_is_refused_while_it_is_still_sent(start_server, key):
    port = httpx2.URL(start_server().url).port
    head = f"POST /v2/control/query HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n"
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\n".encode())
        connection.sendall((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 5)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_separate_worker_does_the_background_work(start_server, key):
    with httpx2.Client(base_url=start_server("--workers", "0").url, timeout=60) as http:
        start_server("--only-work")
        api = Api(http, key)
        api.ingest(item())
        assert len(api.lessons()) == 1


def test_two_servers_lose_and_double_nothing_when_one_is_killed(start_server, key):
    with ThreadPoolExecutor(2) as pool:
        doomed, survivor = pool.map(lambda _: start_server(*NO_RATE), range(2))
    apis = [Api(httpx2.Client(base_url=each.url, timeout=60), key) for each in (doomed, survivor)]
    acknowledged, retried = [], []

    def send(number):
        """Each batch goes twice. Only one whose answer was lost is sent on to the survivor."""
        batch = number // 2
        sent = {"run_id": f"r{batch % 5}", "items": [item(item_id=f"{batch}{x}") for x in "ab"]}
        first = apis[0] if batch % 3 == 0 else apis[number % 2]
        if number == 70:  # The other threads are in the middle of theirs.
            doomed.process.kill()
        try:
            acknowledged.append(first.post("ingest", **sent)["job_id"])
        except httpx2.TransportError:
            retried.append(number)
            acknowledged.append(apis[1].post("ingest", **sent)["job_id"])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(160)))
    assert retried
    for job in set(acknowledged):
        wait_for(lambda job=job: apis[1].get(f"ingest/jobs/{job}")["done"], seconds=60)
    export = apis[1].get("/v1/export", user_id="")
    wanted = sorted(f"{batch}{x}" for batch in range(80) for x in "ab")
    assert sorted(each["name"] for each in export["items"]) == wanted
    assert [lesson["occurrences"] for lesson in export["lessons"]] == [160]
    for api in apis:
        api.http.close()


def test_schemathesis_finds_no_server_error(start_server, key):
    url = start_server(*NO_RATE).url
    checks = "not_a_server_error,response_schema_conformance"
    options = f"--checks {checks} --seed 1 --max-examples 12 --phases coverage,fuzzing".split()
    command = ["schemathesis", "run", f"{url}/openapi.json", "-H", f"Authorization: Bearer {key}"]
    ran = subprocess.run([*command, *options], capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stdout[-6_000:] + ran.stderr
    assert "Tested: 24" in ran.stdout


def test_the_example_of_the_docs(start_server, key, monkeypatch, capsys):
    monkeypatch.setenv("MUBIT_ENDPOINT", start_server().url)
    monkeypatch.setenv("MUBIT_API_KEY", key)
    [example] = blocks("docs/service.md", "python")
    exec(example, {})
    assert "run Always use pnpm" in capsys.readouterr().out
