"""Putting the tools on the SDK's server."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from saidonce import __version__
from saidonce.core.errors import SaidonceError
from saidonce.mcp import reviewing
from saidonce.mcp.learning import LessonTools

_INSTRUCTIONS = (
    "saidonce keeps what this user has taught their coding agents. Call `lessons` before a task "
    "to see what is known here. A lesson's scope says how far it reaches: run (one session), "
    "session (this project's later sessions) or global (every project)."
)
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(destructive_hint=False, idempotent_hint=True)
_CHANGES = ToolAnnotations(destructive_hint=True)

Tool = Callable[..., dict[str, Any]]


def create_server() -> MCPServer:
    server: MCPServer = MCPServer(
        "saidonce", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    learning = LessonTools()
    tools: dict[str, tuple[Tool, ToolAnnotations]] = {
        "lessons": (learning.lessons, _READS),
        "mubit_lessons": (learning.lessons, _READS),
        "remember": (learning.remember, _ADDS),
        "reflect": (learning.reflect, _ADDS),
        "delete_lesson": (learning.delete_lesson, _CHANGES),
        "review": (reviewing.review, _CHANGES),
    }
    for name, (tool, hints) in tools.items():
        server.add_tool(_explained(tool), name, description=inspect.getdoc(tool), annotations=hints)
    return server


def _explained(tool: Tool) -> Tool:
    """The SDK hides the message of every error but its own."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> dict[str, Any]:
        try:
            answer: dict[str, Any] = msgspec.to_builtins(tool(**arguments), enc_hook=str)
        except (SaidonceError, OSError) as error:
            raise ToolError(str(error)) from None
        return answer

    return call
