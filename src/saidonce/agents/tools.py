"""What a tool call does, from its name and arguments. The agents mostly agree on both."""

import re

from msgspec import Raw, Struct
from msgspec.json import Decoder

from saidonce.agents.records import ABSENT, decode_or

#: In lower case: the agents' own names, then those of the editors that SpecStory saves.
SHELL_TOOLS = frozenset(
    {"bash", "powershell", "shell", "shell_command", "exec_command", "local_shell"}
    | {"run_shell_command", "run_terminal_cmd", "run_in_terminal"}
)
WRITE_TOOLS = frozenset(
    {"write", "edit", "multiedit", "notebookedit", "write_file", "replace", "apply_patch"}
    | {"patch", "search_replace", "edit_file"}
)

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_SHELL_FLAGS = ("-c", "-lc", "-command", "/c")


class Action(Struct, frozen=True, gc=False):
    command: str = ""
    paths: tuple[str, ...] = ()
    #: The text that a write adds.
    content: str = ""
    #: What any other tool works on, such as a search pattern.
    subject: str = ""


class _Target(Struct, gc=False):
    command: str | list[str] | None = None
    cmd: str | list[str] | None = None
    file_path: str | None = None
    filePath: str | None = None
    path: str | None = None
    notebook_path: str | None = None
    patchText: str | None = None
    skill: str | None = None
    pattern: str | None = None
    url: str | None = None
    name: str | None = None


class _Addition(Struct):
    content: str | None = None
    new_string: str | None = None
    newString: str | None = None
    newText: str | None = None
    new_source: str | None = None
    edits: "list[_Addition]" = []

    def text(self) -> str:
        own = self.content or self.new_string or self.newString or self.newText or self.new_source
        return own or "\n".join(edit.text() for edit in self.edits)


_TARGET = Decoder(_Target)
_ADDITION = Decoder(_Addition)
_NO_TARGET = _Target()


def action_of(arguments: Raw | bytes = ABSENT, *, with_content: bool = False) -> Action:
    target = decode_or(_TARGET, arguments, _NO_TARGET)
    if command := target.command or target.cmd:
        return Action(command if isinstance(command, str) else command_line(command))
    if target.patchText:
        return patch_action(target.patchText)
    if path := target.file_path or target.filePath or target.path or target.notebook_path:
        content = decode_or(_ADDITION, arguments, _Addition()).text() if with_content else ""
        return Action("", (path,), content)
    return Action(subject=target.skill or target.pattern or target.url or target.name or "")


def command_line(words: list[str]) -> str:
    if len(words) >= 3 and words[-2].lower() in _SHELL_FLAGS and "sh" in words[0].lower():
        return words[-1]
    import shlex

    return shlex.join(words)


def patch_action(patch: str) -> Action:
    paths = tuple(path.strip() for path in _PATCHED_FILE.findall(patch))
    return Action("", paths, added_lines(patch))


def added_lines(diff: str) -> str:
    lines = diff.split("\n")
    return "\n".join(line[1:] for line in lines if line[:1] == "+" and line[:4] != "+++ ")
