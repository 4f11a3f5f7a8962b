"""Claude Code as a model."""

import os

from msgspec import Struct

from saidonce.agents.calling import events_in, key_payer, server_or, settings_in
from saidonce.agents.claude_code.folders import config_folder, state_file
from saidonce.core.oneshot import SYSTEM_PROMPT, Answer, Invocation, Payer
from saidonce.core.proposals import Usage

PROGRAM = "claude"
LOGIN = "claude auth login"

_CLOUDS = {"BEDROCK": "Amazon Bedrock", "VERTEX": "Google Cloud", "FOUNDRY": "Microsoft Foundry"}


class _Settings(Struct, rename="camel"):
    env: dict[str, object] = {}
    api_key_helper: str = ""


class _State(Struct, rename="camel"):
    primary_api_key: str | None = None


class _Tokens(Struct, frozen=True):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(Struct):
    type: str = "result"
    result: str | None = None
    is_error: bool = False
    errors: list[str] = []
    api_error: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    usage: _Tokens = _Tokens()


def _settings() -> _Settings:
    return settings_in(config_folder() / "settings.json", _Settings)


def chosen_keys() -> set[str]:
    return set()


def payer(model: str, keys: set[str]) -> Payer:
    settings = _settings()
    variables = {**os.environ, **{name: str(value) for name, value in settings.env.items()}}
    for switch, cloud in _CLOUDS.items():
        if variables.get(f"CLAUDE_CODE_USE_{switch}", "").lower() in ("1", "true"):
            return Payer(provider=cloud, account=f"your {cloud} account", metered=True)
    provider = server_or("Anthropic", variables.get("ANTHROPIC_BASE_URL"))
    for variable in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
        if settings.env.get(variable):
            return key_payer(provider, "Claude Code's settings")
        if variable in keys:
            return key_payer(provider, variable)
    state = settings_in(state_file(), _State)
    if settings.api_key_helper or state.primary_api_key:
        return key_payer(provider, "Claude Code's settings")
    return Payer(provider=provider, account="your Claude Code login", metered=False)


def invocation(model: str) -> Invocation:
    return Invocation(
        arguments=[
            *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config"),
            *("--no-session-persistence", "--output-format", "json"),
            *("--system-prompt", SYSTEM_PROMPT),
            *(("--model", model) if model else ()),
        ],
        variables={
            # Or an `@path` that somebody once typed would send that file along.
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        },
    )


def answer(stdout: str, stderr: str) -> Answer:
    # With the `verbose` setting, the result is the last of a list of messages.
    lists = events_in(stdout, list[_Result])
    results = [
        r for r in (lists[-1] if lists else events_in(stdout, _Result)) if r.type == "result"
    ]
    if not results:
        return Answer()
    last, tokens = results[-1], results[-1].usage
    cached = tokens.cache_creation_input_tokens + tokens.cache_read_input_tokens
    return Answer(
        text="" if last.is_error else last.result or "",
        error=(last.result or " ".join(last.errors)) if last.is_error else "",
        http_status=last.api_error_status,
        cut_off=last.api_error == "max_output_tokens",
        usage=Usage(
            input_tokens=tokens.input_tokens + cached,
            output_tokens=tokens.output_tokens,
            cost=last.total_cost_usd,
        ),
    )
