"""The one line for a workflow's closing step. It reads what is stored, and starts nothing."""

import msgspec

from saidonce.core.bulletin import learnings_in, nudge_line
from saidonce.workflows.automatic.news import worth_a_look
from saidonce.workflows.settings.exclusion import is_automatic
from saidonce.workflows.skills.signals import skill_nudge
from saidonce.workflows.workspace import Workspace


class Nudge(msgspec.Struct, kw_only=True):
    #: Empty when there is nothing to say.
    line: str = ""
    learnings: int = 0


def nudge(workspace: Workspace) -> Nudge:
    if not (is_automatic(workspace) and workspace.settings.automatic.nudge):
        return Nudge()
    learnings = learnings_in(worth_a_look(workspace), workspace.project.key)
    parts = [nudge_line(learnings), skill_nudge(workspace)]
    return Nudge(line=". ".join(filter(None, parts)), learnings=learnings)
