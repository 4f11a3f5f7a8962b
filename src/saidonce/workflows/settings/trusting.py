"""Accepting what came with a clone or a pull: the project's settings and its guards."""

import msgspec

from saidonce.core.config import read_settings, team_file
from saidonce.core.rules import Guard
from saidonce.core.trust import accept
from saidonce.workflows.automatic.bulletins import write_bulletin
from saidonce.workflows.guarding import guards
from saidonce.workflows.workspace import Workspace


class Untrusted(msgspec.Struct, frozen=True, kw_only=True):
    #: The whole of saidonce.toml, where any of it is inert.
    settings: str
    inert: tuple[str, ...]
    guards: list[Guard]
    #: The one that SpecWeave's settings name.
    model: str = ""


def untrusted(workspace: Workspace) -> Untrusted:
    inert = workspace.config.inert
    settings = read_settings(team_file(workspace.project)) if inert else ""
    return Untrusted(
        settings=settings,
        inert=inert,
        guards=guards.waiting_guards(workspace.project),
        model=workspace.config.untrusted_model,
    )


def trust(workspace: Workspace, seen: Untrusted) -> None:
    """Only what the user saw is accepted, whatever the files hold by now."""
    if contents := [content for content in (seen.settings, seen.model) if content]:
        accept(workspace.project, contents)
    guards.activate(workspace.project, seen.guards)
    write_bulletin(workspace)
