"""pi as a model."""

import re

from msgspec import Struct

from saidonce.agents.calling import events_in, setting_named, stored_payer, text_of
from saidonce.agents.pi.folders import config_folder
from saidonce.core.oneshot import SYSTEM_PROMPT, Answer, Invocation, Payer
from saidonce.core.proposals import Usage

PROGRAM = "pi"
LOGIN = "pi /login"


class _Cost(Struct, frozen=True):
    total: float = 0.0


class _Tokens(Struct, rename="camel"):
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: _Cost = _Cost()


class _Part(Struct):
    text: str = ""


class _Reply(Struct, rename="camel"):
    content: list[_Part]
    usage: _Tokens
    stop_reason: str
    error_message: str = ""


class _Event(Struct):
    type: str
    message: _Reply


def chosen_keys() -> set[str]:
    settings = text_of(config_folder() / "models.json") + text_of(config_folder() / "auth.json")
    return set(re.findall(r'"(?:apiKey|key)"\s*:\s*"\$?\{?([A-Z\d_]+)\}?"', settings))


def payer(model: str, keys: set[str]) -> Payer:
    default = (
        ""
        if model
        else setting_named("defaultProvider", text_of(config_folder() / "settings.json"))
    )
    provider = model.partition("/")[0] if "/" in model else default
    return stored_payer("pi", provider, config_folder() / "auth.json", keys)


def invocation(model: str) -> Invocation:
    return Invocation(
        arguments=[
            *("-p", "--mode", "json", "--no-session", "--no-tools", "--no-extensions"),
            *("--no-skills", "--no-prompt-templates", "--no-context-files"),
            *("--system-prompt", SYSTEM_PROMPT),
            *(("--model", model) if model else ()),
        ]
    )


def answer(stdout: str, stderr: str) -> Answer:
    replies = [event.message for event in events_in(stdout, _Event) if event.type == "message_end"]
    if not replies:
        return Answer()
    used = [reply.usage for reply in replies]
    return Answer(
        text="".join(part.text for part in replies[-1].content),
        error=replies[-1].error_message,
        cut_off=replies[-1].stop_reason == "length",
        retried=len(replies) > 1,
        usage=Usage(
            input_tokens=sum(each.input + each.cache_read + each.cache_write for each in used),
            output_tokens=sum(each.output for each in used),
            cost=sum(each.cost.total for each in used) or None,  # Zero stands for unknown.
        ),
    )
