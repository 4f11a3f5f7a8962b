"""What is particular to each format."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from saidonce.agents.discovery import discover, identify
from saidonce.agents.reading import read
from tests.support.reading import calls, outcomes, read_found, read_paths, texts, turns
from tests.support.transcripts import (
    BUILDERS,
    START,
    Runs,
    Says,
    Writes,
    aider_session,
    claude_records,
    claude_session,
    codex_records,
    codex_session,
    gemini_session,
    opencode_messages,
    opencode_session,
    pi_session,
    specstory_session,
    write_lines,
)


@pytest.fixture
def read_records(folder):
    return lambda records: read_paths(write_lines(folder / "session.jsonl", records))


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def test_claude_injected_text_does_not_displace_the_agents_words(read_records):
    wrong = "no, stop, wrong file"
    script = ["go", Says("Edited."), f"<task-notification>{wrong}</task-notification>"]
    script += [f"<system-reminder>{wrong}</system-reminder>", wrong, wrong, wrong, "not that one"]
    records = list(claude_records("/w", script))
    records[4]["isMeta"] = records[5]["isCompactSummary"] = True
    records[6]["origin"] = {"kind": "task-notification"}
    bookkeeping = [{**records[0], "type": "api-request-blob", "uuid": "b"}, {"message": "odd"}]
    reading = read_records([*records, *bookkeeping])
    assert [(t.text, t.said_before) for t in turns(reading)][1:] == [("not that one", "Edited.")]
    assert reading.skipped == {}


@pytest.mark.parametrize("attached", [False, True])
def test_claude_mid_turn_messages_count_once(read_records, attached):
    first, reply, later = claude_records("/w", ["go", Says("Done."), "later"])
    attachment = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "wait"}}
    records = [first, queue("enqueue", "taken back"), queue("popAll")]
    records += [queue("enqueue", '{"task_id": 1}'), queue("enqueue", "wait")]
    records += [queue("remove"), queue("remove"), *[attachment] * attached, reply]
    records += [queue("enqueue", "later"), queue("dequeue"), later]
    assert texts(read_records(records)) == ["go", "wait", "later"]


def test_claude_one_reason_for_a_batch_of_calls_counts_once(read_records):
    script = ["go", Runs("rm a", "refused", "ask first"), Runs("rm b", "refused", "ask first")]
    go, call_a, result_a, call_b, result_b = claude_records("/w", script)
    assert texts(read_records([go, call_a, call_b, result_a, result_b])) == ["go", "ask first"]
    assert len(texts(read_records([go, call_a, result_a, call_b, result_b]))) == 3


def test_claude_skills_and_interrupts(read_records):
    script = ["<command-name>/deploy</command-name>", "[Request interrupted by user]", *"abcdef"]
    found = turns(read_records(claude_records("/w", script)))
    assert [turn.skill for turn in found] == ["deploy"] * 5 + [""]
    assert [turn.interrupted for turn in found] == [True] + [False] * 5


def test_claude_fork_shares_its_parents_ids(read_records):
    parent = list(claude_records("/w", ["use pnpm"], session_id="parent"))
    copied = [{**record, "sessionId": "child"} for record in parent]
    child = read_records(
        [*copied, *copied, *claude_records("/w", ["and tabs"], session_id="child")]
    )
    assert [(t.text, t.session) for t in turns(child)] == [
        ("use pnpm", "child"),
        ("and tabs", "child"),
    ]
    assert turns(child)[0].id == turns(read_records(parent))[0].id


def test_sessions_that_no_person_drove(home, folder):
    main = claude_session(home, folder, ["human"])
    sidechain = [{**r, "isSidechain": True} for r in claude_records(folder, ["never push"])]
    write_lines(main.with_suffix("") / "subagents/agent-1.jsonl", sidechain)
    write_lines(main.with_name("older.jsonl"), sidechain)
    main.write_text(json.dumps(sidechain[0]) + "\n" + main.read_text())
    claude_session(home, home / ".claude-mem/observer-sessions", ["observe"])
    claude_session(home, folder, ["claude -p"], headless=True)
    codex_session(home, folder, ["codex exec"], originator="codex_exec")
    codex_session(home, folder, ["never push"], source={"subagent": "review"})
    opencode_session(home, folder, ["never push"], parent="ses_1")
    for reading in (read_found(discover(None)), read_paths(home)):
        headless = {log.turns[0].text: log.session.headless for log in reading.sessions}
        assert headless == {"human": False, "claude -p": True, "codex exec": True}
        assert reading.skipped == {"sub-agent sessions": 5, "claude-mem observer sessions": 1}


def test_codex_old_and_new_events_with_their_mirrors(read_records):
    old = list(codex_records("/w", ["one", Says("A.")], old=True))
    new = list(codex_records("/w", ["two"]))[1:]
    both = list(codex_records("/w", ["two"], old=True))[1:]
    assert texts(read_records([*old, *new])) == ["one", "two"]
    assert texts(read_records([*old, *new, *both])) == ["one", "two"]


def test_codex_without_known_events_still_drops_the_rules_file(read_records):
    control = "# AGENTS.md instructions are too long"
    script = ["# AGENTS.md instructions for /w\n\nNever push.", "# AGENTS.md instructions\nNo."]
    records = [r for r in codex_records("/w", [*script, control]) if r["type"] != "event_msg"]
    assert texts(read_records(records)) == [control]


@pytest.mark.parametrize("marked", [{}, {"forked_from_id": "parent"}])
def test_codex_replay_with_fresh_times_shares_its_parents_ids(read_records, marked):
    parent = list(codex_records("/w", ["use pnpm"], session_id="parent", old=True))
    later = START + timedelta(days=1)
    meta, *rest = codex_records("/w", ["use pnpm", "tabs"], start=later, old=True, **marked)
    child = read_records([meta, parent[0], *rest])
    assert (texts(child), child.sessions[0].session.id) == (["use pnpm", "tabs"], "s1")
    assert turns(child)[0].id == turns(read_records(parent))[0].id


def test_codex_commands_and_patches_inside_a_program(read_records):
    def item(**fields):
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": fields}}

    program = 'await tools.exec_command({cmd: "make"}); await tools.exec_command({cmd: built});'
    call = {"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": program}
    records = [*codex_records("/w", ["go"]), {"type": "response_item", "payload": call}]
    records += [
        item(type="CommandExecution", id="a", command=["bash", "-lc", "make"], exit_code=2),
        item(type="CommandExecution", id="b", command=["ls", "a b"], exit_code=0),
        item(type="CommandExecution", id="d", command=["pwd"], source="user_shell"),
        item(type="FileChange", id="e", changes={"a.py": {"unified_diff": "+x"}}),
    ]
    reading = read_records(records)
    assert outcomes(reading) == [("make", "failed"), ("ls 'a b'", "ok"), ("", "ok")]
    assert calls(reading)[2].paths == ("a.py",)


def test_pi_short_ids_are_shared_only_by_a_fork(home, folder, read_records):
    header, entry = map(json.loads, pi_session(home, folder, ["yes"]).read_text().splitlines())
    (original,) = turns(read_records([header, entry]))
    (forked,) = turns(read_records([{**header, "id": "fork", "parentSession": "p"}, entry]))
    (other,) = turns(read_records([header, {**entry, "timestamp": "2026-04-01T00:00:00Z"}]))
    assert original.id == forked.id != other.id


def test_gemini_patch_log(home, folder, read_records):
    def user(id, text, **more):
        return {"id": id, "type": "user", "content": [{"text": text}], **more}

    context = user("c", "<session_context>never push</session_context>")
    records = [{"sessionId": "s", "projectHash": "0"}, {"$set": {"messages": [context]}}]
    records += [user("u1", "one"), user("u1", "one"), user("u2", "two"), {"$rewindTo": "u2"}]
    records += [user("u3", "A long template.", displayContent="/review be brief")]
    found = turns(read_records(records))
    assert [(turn.text, turn.skill) for turn in found] == [("one", ""), ("be brief", "review")]
    assert texts(read_paths(gemini_session(home, folder, ["old"], old=True))) == ["old"]


def test_opencode_old_storage_and_database_give_each_session_once(home, folder):
    storage = home / ".local/share/opencode/storage"
    for id in ("ses_a", "ses_b"):
        write_lines(storage / f"session/p/{id}.json", [{"id": id, "directory": str(folder)}])
        for key, message, part in opencode_messages([id], id):
            write_lines(storage / f"message/{id}/{key}.json", [message])
            write_lines(storage / f"part/{key}/prt_1.json", [part])
            write_lines(storage / f"part/{key}/prt_2.json", [{**part, "synthetic": True}])
    for id in ("ses_b", "ses_c"):
        database = opencode_session(home, folder, [id], session_id=id)
    before = database.read_bytes()
    for reading in (read_found(discover(None)), read_paths(storage.parent)):
        assert (sorted(texts(reading)), reading.skipped) == (["ses_a", "ses_b", "ses_c"], {})
    assert database.read_bytes() == before
    assert sorted(path.name for path in storage.parent.iterdir()) == ["opencode.db", "storage"]


def test_opencode_is_read_while_it_runs(home, folder):
    path = opencode_session(home, folder, ["before"])
    with closing(sqlite3.connect(path)) as running:
        running.execute("UPDATE part SET data = replace(data, 'before', 'in the log')")
        running.commit()
        assert texts(read_paths(path)) == ["in the log"]


def test_specstory_templates_thoughts_and_sub_agents(home, folder):
    command = "<command-name>/review</command-name>\n<command-args>be brief</command-args>"
    script = [command, "Never skip a file.", Says("<think>Hm.</think>\n\nReviewed."), "sub", "ok"]
    path = specstory_session(home, folder, script)
    path.write_text(path.read_text().replace("User (2026-03-02 09:03Z)", "User - sidechain"))
    found = [(turn.text, turn.said_before) for turn in turns(read_paths(path))]
    assert found == [("be brief", ""), ("ok", "Reviewed.")]


def test_specstory_without_times_uses_the_files_name(folder):
    path = folder / "2026-03-02_09-00Z-chat.md"
    path.write_text("_**User**_\n\nhi\n\n---\n\n_**Assistant**_\n\nHello.\n")
    assert [(turn.text, turn.time) for turn in turns(read_paths(path))] == [("hi", START)]


def test_aider_sessions_and_commands(home, folder):
    script = ["/add cart.py", Says("> Added"), "/ask why tabs?", Says(""), "why tabs?", Says("So.")]
    aider_session(home, folder, [*script, "/run make", Says("> 1 failed"), "!ls"])
    aider_session(home, folder, [Says("> aider --message hi"), "hi"], start=START + timedelta(1))
    path = aider_session(home, folder, [], start=START + timedelta(2))
    reading = read_paths(path)
    assert (texts(reading), reading.skipped) == (["why tabs?", "hi"], {})
    assert [log.session.headless for log in reading.sessions] == [False, True]


ODD_VALUES = [None, True, -1, 1e300, "", "x", "0001-01-01T00:00:00+23:00", [], [1], {}, [{}]]


def mutated(value, rng):
    if rng.random() < 0.04:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(item, rng) for key, item in value.items() if rng.random() > 0.02}
    return [mutated(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi", "gemini", "opencode"])
def test_values_of_the_wrong_type_never_raise(home, folder, name):
    script = ["go", Writes("a", "b"), Runs("rm x", "refused", "no"), Says("Done."), "thanks"]
    path = BUILDERS[name](home, folder, script)
    if name == "opencode":
        messages = [{"info": m, "parts": [part]} for _, m, part in opencode_messages(script, "s")]
        write_lines(path, [{"info": {"id": "s", "time": {"created": 1}}, "messages": messages}])
    (transcript,) = identify([path]).transcripts
    records, rng = list(map(json.loads, path.read_text().splitlines())), random.Random(name)
    survived = 0
    for _ in range(300):
        write_lines(path, [mutated(record, rng) for record in records])
        survived += "thanks" in texts(read(transcript, with_content=True))
    assert survived > 30  # The damage is light enough to reach the code behind the decoder.
