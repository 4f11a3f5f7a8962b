"""Gemini CLI's hook events and answers."""

from __future__ import annotations

from saidonce.agents import hooks
from saidonce.core.calls import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from saidonce.agents.hooks import Json, Milestone

#: The tools that a guard can stop.
TOOLS = ("run_shell_command", "write_file", "replace")

greeting = hooks.greeting


def pending_call(event: Json) -> Call | None:
    if event.get("hook_event_name") != "BeforeTool":
        return None
    directory, arguments = hooks.directory_of(event), event["tool_input"]
    match event["tool_name"]:
        case "run_shell_command":
            return Call(hooks.directory_of(event, arguments.get("dir_path")), arguments["command"])
        case "write_file":
            writes = hooks.whole_file(arguments["file_path"], arguments)
        case "replace":
            writes = hooks.edits_of(arguments["file_path"], arguments, "new_string", "old_string")
        case _:
            writes = ()
    return Call(directory, writes=writes)


def refusal(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def remark(to_model: str, to_person: str) -> Json:
    return hooks.remark_for("BeforeTool", to_model, to_person)


def milestone(event: Json) -> Milestone | None:
    compresses = event.get("hook_event_name") == "PreCompress"
    return hooks.milestone_of(event, hooks.COMPACTION if compresses else None)
