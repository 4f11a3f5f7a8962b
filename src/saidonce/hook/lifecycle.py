"""The answer to a session's start, and the queueing of a session that ends or is compacted."""

from __future__ import annotations

from saidonce.agents.hooks import RENAMED, START
from saidonce.core import notes
from saidonce.hook import inbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from saidonce.agents.hooks import Hooks, Json, Milestone


def answer_milestone(
    agent: str, hooks: Hooks, milestone: Milestone, is_echo: Callable[[], bool]
) -> Json | None:
    directory = milestone.directory
    if milestone.name != START:
        inbox.enqueue(agent, milestone.name, milestone.session, milestone.transcript, directory)
        return None
    context = inbox.start_context(directory)
    if context and is_echo():
        return None
    nudge = inbox.take_nudge(directory) if milestone.attended else ""
    if nudge and (command := notes.read_note(RENAMED, agent)):
        nudge = nudge.replace("/reflect", f"/{command}")
    return hooks.greeting(context, nudge) if context or nudge else None
