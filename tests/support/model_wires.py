"""One reply in each of the four wire formats: as a list of stream events, and as one document."""

import json
import uuid
from dataclasses import dataclass

INPUT_TOKENS = 1200
OUTPUT_TOKENS = 34


@dataclass(frozen=True)
class Say:
    text: str
    #: The model reached its output limit.
    cut_off: bool = False


@dataclass(frozen=True)
class Call:
    """Any tool. Text in place of a dictionary is the input of a free-form tool of Codex."""

    tool: str
    arguments: dict | str


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _ending(reply, said, cut_off, called):
    return called if isinstance(reply, Call) else cut_off if reply.cut_off else said


def anthropic(reply, model):
    if isinstance(reply, Call):
        empty = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        block = empty | {"input": reply.arguments}
    else:
        empty = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply.text}
        block = empty | {"text": reply.text}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    stop = {"stop_reason": _ending(reply, "end_turn", "max_tokens", "tool_use")}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model}
    message |= {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return events, message | stop | {"content": [block], "usage": usage}


def _response_item(reply):
    if isinstance(reply, Say):
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        return {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": [part]}
    call = {"id": _new_id("fc"), "call_id": _new_id("call"), "name": reply.tool}
    if isinstance(reply.arguments, str):
        return call | {"type": "custom_tool_call", "input": reply.arguments}
    if "." in reply.tool:
        call["namespace"], call["name"] = reply.tool.rsplit(".", 1)
    return call | {"type": "function_call", "arguments": json.dumps(reply.arguments)}


def responses(reply, model):
    status = _ending(reply, "completed", "incomplete", "completed")
    item = _response_item(reply) | {"status": status}
    begun = {"id": _new_id("resp"), "object": "response", "created_at": 1, "model": model}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    whole = begun | {"status": status, "output": [item], "usage": usage}
    if status == "incomplete":
        whole["incomplete_details"] = {"reason": "max_output_tokens"}
    events = [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": f"response.{status}", "response": whole},
    ]
    return events, whole


def chat(reply, model):
    message = {"role": "assistant"}
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message["tool_calls"] = [call]
    else:
        message["content"] = reply.text
    ended = {"index": 0, "finish_reason": _ending(reply, "stop", "length", "tool_calls")}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "created": 1, "model": model}
    events = [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [ended | {"delta": {}}], "usage": usage},
    ]
    choices = [ended | {"message": message}]
    return events, chunk | {"object": "chat.completion", "choices": choices, "usage": usage}


def gemini(reply, model):
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    else:
        part = {"text": reply.text}
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}}
    candidate["finishReason"] = _ending(reply, "STOP", "MAX_TOKENS", "STOP")
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
    whole = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}
    return [whole], whole
