"""Codex as a model.

Its own models always keep a JavaScript tool. With the shell off and a read-only sandbox, that tool
can neither run a command nor change a file.
"""

import json

import msgspec
from msgspec import Struct

from saidonce.agents.calling import events_in, key_payer, server_or, settings_in
from saidonce.agents.codex.folders import config_folder
from saidonce.core.oneshot import Answer, Invocation, Payer
from saidonce.core.proposals import Usage

PROGRAM = "codex"
LOGIN = "codex login"

_FEATURES_OFF = (
    *("hooks", "shell_tool", "shell_snapshot", "view_image", "image_generation", "sleep_tool"),
    *("goals", "apps", "plugins", "memories", "multi_agent", "unbounded_connection_retries"),
)
_SETTINGS = (
    *("agents.enabled=false", "skills.include_instructions=false", "project_doc_max_bytes=0"),
    *("web_search=disabled", "approval_policy=never", "notify=[]"),
)


class _Provider(Struct):
    base_url: str = ""
    env_key: str = ""


class _Config(Struct):
    model_provider: str = "openai"
    openai_base_url: str = ""
    model_providers: dict[str, _Provider] = {}
    mcp_servers: dict[str, object] = {}


class _Login(Struct):
    key: str | None = msgspec.field(name="OPENAI_API_KEY", default=None)
    tokens: object = None


class _Detail(Struct, frozen=True):
    """An event's item, error or usage."""

    type: str = ""
    text: str = ""
    message: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class _Event(Struct):
    type: str
    message: str = ""
    item: _Detail = _Detail()
    error: _Detail = _Detail()
    usage: _Detail = _Detail()


def _config() -> _Config:
    path = config_folder() / "config.toml"
    return settings_in(path, _Config, msgspec.toml.decode)


def chosen_keys() -> set[str]:
    config = _config()
    return {config.model_providers.get(config.model_provider, _Provider()).env_key}


def payer(model: str, keys: set[str]) -> Payer:
    config = _config()
    if config.model_provider != "openai":
        other = config.model_providers.get(config.model_provider, _Provider())
        provider = server_or(config.model_provider, other.base_url)
        account = f"the account that Codex has for {config.model_provider}"
        stored = Payer(provider=provider, account=account, metered=True)
        return key_payer(provider, other.env_key) if other.env_key else stored
    provider = server_or("OpenAI", config.openai_base_url)
    login = settings_in(config_folder() / "auth.json", _Login)
    if "CODEX_API_KEY" in keys:
        return key_payer(provider, "CODEX_API_KEY")
    if login.key and not login.tokens:
        return key_payer(provider, "Codex's login")
    return Payer(provider=provider, account="your Codex login", metered=False)


def invocation(model: str) -> Invocation:
    servers = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in _config().mcp_servers)
    # Unlike `--disable`, `-c` passes over a feature that this version does not have.
    features = [f"features.{name}=false" for name in _FEATURES_OFF]
    settings = [*features, *_SETTINGS, f"mcp_servers={{{servers}}}"]
    return Invocation(
        arguments=[
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for setting in settings for word in ("-c", setting)),
            *(("--model", model) if model else ()),
            "-",
        ]
    )


def answer(stdout: str, stderr: str) -> Answer:
    events = events_in(stdout, _Event)
    said = [event.item.text for event in events if event.item.type == "agent_message"]
    errors = [event.error.message or event.message for event in events]
    ended = any(event.type == "turn.completed" for event in events)
    error = "" if ended else next(filter(None, reversed(errors)), "")
    return Answer(
        text=said[-1] if said and ended else "",
        error=error,
        cut_off="max_output_tokens" in error,
        retried=any(message.startswith("Reconnecting") for message in errors),
        usage=Usage(
            input_tokens=sum(event.usage.input_tokens for event in events),
            output_tokens=sum(event.usage.output_tokens for event in events),
        ),
    )
