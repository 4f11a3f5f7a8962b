"""Choosing the file that a project's agents really load, and saying who will not load it."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from saidonce.agents import AGENTS
from saidonce.agents.loading import COMMON_FILE, Exists, RulesFiles, rules_files
from saidonce.core.errors import EditRefused
from saidonce.core.files import as_spelled, lies_inside, names_like
from saidonce.core.project import Project
from saidonce.core.proposals import Audience
from saidonce.core.rules import Rule
from saidonce.documents import git
from saidonce.documents.imports import imported_files
from saidonce.documents.layouts import everything_said
from saidonce.documents.markers import says_it_is_generated
from saidonce.documents.storage import glance_at

#: The files that a rule may go to. Among equals, the first is chosen.
_TEAM_FILES = ("AGENTS.override.md", COMMON_FILE, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")


class Destination(Struct, frozen=True):
    path: Path
    #: The text that a new file starts with.
    opening: str = ""
    notes: list[str] = []


class LoadedFile(Struct, frozen=True):
    path: Path
    #: How many of its bytes can reach the model. None if there is no limit.
    cut_at: int | None = None


def choose_file(
    project: Project, agents: Sequence[str], audience: Audience = "team"
) -> Destination:
    """`agents` are those in use, the most used first. With none known, all are considered."""
    folder = project.checkout
    if audience == "team":
        path = _team_file(folder, agents or AGENTS)
        notes = link_notes(project, path) + _team_notes(folder, agents, path)
        return Destination(as_spelled(path), notes=notes + _spelling_notes(folder))
    if audience == "personal":
        path, opening = _personal_file(folder, agents or AGENTS)
    else:
        path, opening = _global_file(folder, agents or AGENTS), ""
    left_out = [agent for agent in agents if not _loads(agent, folder, path)]
    notes = [f"{_title(agent, folder)} will not load {path}." for agent in left_out]
    return Destination(as_spelled(path), opening, link_notes(project, path) + notes)


def loaded_files(project: Project, agent: str) -> list[LoadedFile]:
    """What a session at the top of the project loads: global file, project files and imports."""
    files = rules_files(agent, project.checkout)
    room = _room(files, {})
    return [LoadedFile(path, room.get(path)) for path in _everything(files, os.path.isfile)]


def rules_in_force(project: Project, agents: Sequence[str], path: Path) -> list[tuple[Path, Rule]]:
    """The rules of `path` and its imports, then those that every agent in use loads anyway."""
    loaded = [[file.path for file in loaded_files(project, agent)] for agent in agents]
    common = [f for files in loaded[:1] for f in files if all(_among(f, other) for other in loaded)]
    # Rules may be shown to a model, so an import such as @.env is not read.
    files = _distinct([path, *filter(_is_prose, [*imported_files(path), *common])])
    return [(file, rule) for file in files for rule in everything_said(glance_at(file))]


def loading_warnings(
    project: Project, agents: Sequence[str], path: Path, new_text: str
) -> list[str]:
    """What an agent would cut off, or a tool overwrite, once `path` holds `new_text`."""
    sizes = {os.path.realpath(path): len(new_text.encode())}
    warnings = []
    if says_it_is_generated(new_text):
        warnings.append(f"{path.name} says that a tool generates it, which may undo this edit.")
    for agent in agents:
        warnings += cut_warnings(project, agent, path, sizes)
    return list(dict.fromkeys(warnings))


def cut_warnings(project: Project, agent: str, path: Path, sizes: dict[str, int]) -> list[str]:
    """Wherever the agent loads `path`. `sizes`, by real path, replace the files' own."""
    if rules_files(agent, project.checkout).byte_limit is None:
        return []
    warnings = []
    nested = git.files_named(project.checkout, [*_TEAM_FILES, path.name])
    for folder in dict.fromkeys([project.checkout, path.parent, *(f.parent for f in nested)]):
        files = rules_files(agent, folder, _created(path))
        if folder.is_relative_to(project.checkout) and _among(path, files.loaded):
            warnings += _cuts(files, sizes, project.checkout)
    return warnings


def _team_file(folder: Path, agents: Sequence[str]) -> Path:
    own = [folder / rules_files(agent, folder).team_file for agent in agents]
    known = [folder / name for name in _TEAM_FILES]
    loaded = [
        file for a in agents for file in rules_files(a, folder).loaded if file.parent == folder
    ]
    personal = [rules_files(agent, folder).personal_file for agent in AGENTS]

    def merit(path: Path) -> tuple[bool, int, list[bool]]:
        loading = [_loads(agent, folder, path) for agent in agents]
        return any(loading) and not _switched_off(folder, agents, path), sum(loading), loading

    existing = [f for f in [*known, *loaded] if os.path.isfile(f) and f not in personal]
    usable = [file for file in existing if merit(file)[1]]
    chosen = max(usable or [*own, folder / COMMON_FILE], key=merit)
    real = Path(os.path.realpath(chosen))
    return real if real in known else chosen


def _team_notes(folder: Path, agents: Sequence[str], path: Path) -> list[str]:
    name = _shown(path, folder)
    notes = []
    for agent in (agent for agent in agents if not _loads(agent, folder, path)):
        files = rules_files(agent, folder, _created(path))
        overrides = [file for file in files.loaded if file.name == _TEAM_FILES[0]]
        fix = f"remove {overrides[-1].name}" if overrides else files.fix.format(name=name)
        notes.append(f"{files.title} will not load {name}. To change that, {fix}.")
    for agent in AGENTS:
        for lost in _switched_off(folder, [agent], path):
            title = _title(agent, folder)
            notes.append(f"Once {name} exists, {title} no longer loads {_shown(lost, folder)}.")
    return notes


def _spelling_notes(folder: Path) -> list[str]:
    return [
        f"{_shown(file, folder)} is not {name}: where letter case counts, as on Linux, agents "
        "do not load it. Rename it."
        for name in _TEAM_FILES
        if folder / name not in (files := names_like(folder / name))
        for file in files
    ]


def link_notes(project: Project, path: Path) -> list[str]:
    """Refuses a link that leads out of the project to anything but prose."""
    real, folder = Path(os.path.realpath(path)), project.checkout
    if not path.is_relative_to(folder) or lies_inside(path, folder):
        return []
    leads = f"{_shown(path, folder)} is a link to {real}, outside the project's files"
    if not _is_prose(real):
        raise EditRefused(f"{leads}, and that is no markdown file. Name the file to edit.")
    return [f"{leads}."]


def _personal_file(folder: Path, agents: Sequence[str]) -> tuple[Path, str]:
    for agent in agents:
        if path := rules_files(agent, folder).personal_file:
            if git.is_tracked(path):
                raise EditRefused(f"git tracks {path}, so a personal rule there would be shared.")
            # Shared rules that the new file would switch off are imported, even future ones.
            lost = _switched_off(folder, [agent], path, _created(folder / COMMON_FILE))
            names = [_shown(file, folder).replace(" ", "\\ ") for file in lost]
            return path, "".join(f"@{name}\n" for name in names)
    titles = " or ".join(_title(agent, folder) for agent in agents)
    raise EditRefused(
        f"There is no personal file for one project that {titles} loads beside the team's rules "
        "(AGENTS.override.md would replace them). Use the team's file or your global one."
    )


def _global_file(folder: Path, agents: Sequence[str]) -> Path:
    files = [file for agent in agents if (file := rules_files(agent, folder).global_file)]
    if not files:
        raise EditRefused(f"No global rules file is known for {' or '.join(agents)}.")
    return max(files, key=lambda file: sum(_loads(agent, folder, file) for agent in agents))


def _loads(agent: str, folder: Path, path: Path) -> bool:
    """Whether it does, or would once the file is created."""
    return _among(path, _everything(rules_files(agent, folder, _created(path)), _created(path)))


def _switched_off(
    folder: Path, agents: Sequence[str], path: Path, exists: Exists = os.path.isfile
) -> list[Path]:
    """The files that are loaded now, but not once `path` is created."""
    lost = []
    for agent in agents:
        then = _created(path, exists)
        kept = _everything(rules_files(agent, folder, then), then)
        lost += [f for f in rules_files(agent, folder, exists).loaded if not _among(f, kept)]
    return lost


def _everything(files: RulesFiles, exists: Exists) -> list[Path]:
    direct = [file for file in [files.global_file, *files.loaded] if file and exists(file)]
    imported = [i for file in direct if files.follows_imports for i in imported_files(file, exists)]
    return _distinct([*direct, *imported])


def _room(files: RulesFiles, sizes: dict[str, int]) -> dict[Path, int]:
    """How many bytes of the limit are left for each file."""
    room: dict[Path, int] = {}
    if (left := files.byte_limit) is not None:
        for file in files.loaded:
            room[file] = left
            left = max(left - _size(file, sizes), 0)
    return room


def _cuts(files: RulesFiles, sizes: dict[str, int], checkout: Path) -> list[str]:
    return [
        f"{files.title} reads only {files.byte_limit:,} bytes of a project's rules, so it will "
        f"cut the last {lost:,} bytes of {_shown(file, checkout)}. "
        f"Shorten the rules, or raise {files.limit_setting}."
        for file, room in _room(files, sizes).items()
        if (lost := _size(file, sizes) - room) > 0
    ]


def _size(file: Path, sizes: dict[str, int]) -> int:
    real = os.path.realpath(file)
    return sizes[real] if real in sizes else os.path.getsize(real)


def _created(path: Path, exists: Exists = os.path.isfile) -> Exists:
    return lambda file: exists(file) or _among(file, [path])


def _is_prose(path: Path) -> bool:
    return os.path.realpath(path).lower().endswith((".md", ".mdc", ".markdown", ".txt", "rules"))


def _among(path: Path, files: Sequence[Path]) -> bool:
    return _identity(path) in map(_identity, files)


def _distinct(files: Sequence[Path]) -> list[Path]:
    first: dict[object, Path] = {}
    for file in files:
        first.setdefault(_identity(file), file)
    return list(first.values())


def _identity(path: Path) -> object:
    """The same for every link to a file, and every spelling that the file system accepts."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _title(agent: str, folder: Path) -> str:
    return rules_files(agent, folder).title


def _shown(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()
