"""What each line of a Claude Code transcript means."""

import re

from msgspec import Raw, Struct
from msgspec.json import Decoder

from saidonce.agents.assembler import Assembler
from saidonce.agents.formats import SUB_AGENTS
from saidonce.agents.records import ABSENT, Time, decode_kinds, decode_or, decode_text
from saidonce.agents.typed import typed_in
from saidonce.core.text import digest
from saidonce.core.transcripts import Outcome

_REFUSAL = re.compile(r"(?:Error: )?The user doesn't want to (?:proceed|take this action)")
_FEEDBACK = re.compile(r"(?:the user said|reason for the rejection):\s*(.*)", re.DOTALL)
_FEEDBACK_NOTE = re.compile(r"\n+Note: The user's next message may contain.*", re.DOTALL)
_BLOCK = re.compile(r"PreToolUse:|Hook PreToolUse|Permission (?:to use|for this)")


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = ABSENT
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = ABSENT


class _Message(Struct, gc=False):
    content: str | list[_Block] | None = None
    model: str | None = None


class _Origin(Struct, gc=False):
    kind: str = "human"


class _Decision(Struct, gc=False):
    source: str = ""


class _Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Raw = ABSENT
    command_mode: str = "prompt"
    origin: _Origin | None = None
    is_meta: bool | None = None


class _Record(Struct, gc=False, rename="camel"):
    type: str = ""
    is_sidechain: bool | None = None
    message: _Message | None = None
    timestamp: Time = None
    # Every line has these and few need them, so they are not decoded here.
    uuid: Raw = ABSENT
    cwd: Raw = ABSENT
    session_id: Raw = ABSENT
    entrypoint: Raw = ABSENT
    prompt_source: str | None = None
    origin: _Origin | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    attachment: _Attachment | None = None
    operation: str | None = None
    content: Raw = ABSENT
    user_feedback: str | None = None
    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    permission_decision: _Decision | None = None


_RECORD = Decoder(_Record)
_STRING = Decoder(str | None)


def feed(line: bytes, out: Assembler) -> None:
    record = decode_kinds(_RECORD, line, ("user", "assistant"))
    if record is None:
        return
    kind = record.type
    if record.is_sidechain:
        if not out.state.id and not out.turn_ids:  # Old versions put these in the main file too.
            out.ignored = SUB_AGENTS
    elif kind == "assistant" and record.message:
        _assistant(record, record.message, out)
    elif kind == "user" and record.message:
        _user(record, record.message.content or "", out)
    elif kind == "attachment" and record.attachment:
        _attachment(record, record.attachment, out)
    elif kind == "queue-operation":
        _queue(record, out)


def _string(raw: Raw) -> str:
    return decode_or(_STRING, raw, None) or ""


def _assistant(record: _Record, message: _Message, out: Assembler) -> None:
    if out.held:
        for text, time in out.held.pop("taken", ()):
            out.user(text, time, key=digest(str(time)))
    if message.model == "<synthetic>":
        return
    if isinstance(message.content, str):
        out.agent(message.content)
        return
    for block in message.content or ():
        if block.type == "tool_use":
            out.call(block.id, block.name, block.input, record.timestamp)
        elif block.type == "text":
            out.agent(block.text)


def _user(record: _Record, content: str | list[_Block], out: Assembler) -> None:
    if not out.state.directory:
        out.begin(_string(record.session_id), _string(record.cwd), record.timestamp)
    if isinstance(content, str):
        _prompt(record, content, out)
        return
    texts = []
    for block in content:
        if block.type == "text":
            texts.append(block.text or "")
        elif block.type == "tool_result" and block.is_error:
            _error(record, block, out)
        elif block.type == "tool_result":
            out.result(block.tool_use_id, "ok")
    if texts:
        _prompt(record, "\n".join(texts), out)


def _prompt(record: _Record, text: str, out: Assembler) -> None:
    if record.is_meta or record.is_compact_summary or record.prompt_source == "system":
        return
    if record.origin and record.origin.kind != "human":
        return
    _release(text, "taken", out)
    typed = typed_in(text)
    if typed.text:
        driven = _is_driven(record)
        if driven and out.turn_ids and not out.state.headless:
            out.skipped["prompts sent by a program"] += 1
            return
        out.state.headless = driven
        # Older versions open a continued session with its parent's lines, under the parent's id.
        out.state.id = _string(record.session_id) or out.state.id
    out.user(typed, record.timestamp, _string(record.uuid))


def _is_driven(record: _Record) -> bool:
    """Editors use the SDK too, but under an entry point of their own."""
    if record.origin:
        return False
    entrypoint = _string(record.entrypoint)
    return entrypoint.startswith("sdk") if entrypoint else record.prompt_source == "sdk"


def _error(record: _Record, block: _Block, out: Assembler) -> None:
    text = decode_text(block.content)
    outcome = _outcome(record, text)
    out.result(block.tool_use_id, outcome)
    if outcome == "unknown":
        out.interrupt()
    if outcome != "refused":
        return
    said = _FEEDBACK.search(text)
    feedback = record.user_feedback or (_FEEDBACK_NOTE.sub("", said[1]) if said else "")
    # One answer refuses every call of a batch, and is repeated in each result.
    if feedback and not (out.unanswered and out.unanswered[-1].text == feedback.strip()):
        out.user(feedback, record.timestamp, _string(record.uuid))


def _outcome(record: _Record, text: str) -> Outcome:
    source = record.permission_decision.source if record.permission_decision else ""
    if record.tool_call_ended == "stopped_during_run" or text.startswith("[Request interrupted"):
        return "unknown"
    if record.user_feedback or source == "user_reject":
        return "refused"
    if record.tool_denial_kind and source in ("config", "hook"):
        return "blocked"
    if _REFUSAL.match(text):
        return "refused"
    return "blocked" if record.tool_denial_kind or _BLOCK.match(text) else "failed"


def _attachment(record: _Record, attachment: _Attachment, out: Assembler) -> None:
    if attachment.type != "queued_command":
        return
    text = decode_text(attachment.prompt)
    if not _release(text, "taken", out):
        _release(text, "queued", out)
    by_person = attachment.origin is None or attachment.origin.kind == "human"
    if by_person and attachment.command_mode == "prompt" and not attachment.is_meta:
        out.begin(_string(record.session_id), _string(record.cwd), record.timestamp)
        out.user(text, record.timestamp, _string(record.uuid))


def _queue(record: _Record, out: Assembler) -> None:
    """Older versions record a mid-turn message only here: it is queued, then removed by the agent.

    One that is dequeued becomes an ordinary prompt, and `popAll` puts all back in the editor.
    """
    queued = out.held.setdefault("queued", [])
    text = decode_text(record.content)
    if record.operation == "enqueue":
        queued.append((text, record.timestamp))
    elif record.operation == "popAll":
        queued.clear()
    elif queued and record.operation in ("dequeue", "remove"):
        texts = [waiting for waiting, _ in queued]
        if text and text not in texts:
            return
        text, time = queued.pop(texts.index(text) if text else 0)
        if record.operation == "remove" and not text.startswith(("{", "/", "!")):
            out.held.setdefault("taken", []).append((text, time))


def _release(text: str, list_name: str, out: Assembler) -> bool:
    """Stop holding a message that has now come in a record of its own."""
    held = out.held.get(list_name, [])
    for index, (waiting, _) in enumerate(held):
        if waiting.strip() == text.strip():
            del held[index]
            return True
    return False
