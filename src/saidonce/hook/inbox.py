"""What the lifecycle hooks do: leave work for the worker, and pick up what it prepared."""

from __future__ import annotations

import os
import sys

from saidonce.core import bulletin, inbox, notes
from saidonce.core.places import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from saidonce.core.bulletin import Bulletin

#: Gemini CLI announces a compaction before every request to its model.
_COMPACTION_PAUSE_SECONDS = 600
_CATCH_UP_PAUSE_SECONDS = 3_600


def enqueue(agent: str, event_name: str, session_id: str, transcript_path: str, cwd: str) -> None:
    """Queue a session that ended, or with `PreCompact` or `PreCompress`, one that goes on."""
    directory = os.path.abspath(cwd or ".")
    if not _is_watched(directory):
        return
    ended = event_name not in ("PreCompact", "PreCompress")
    if ended or inbox.is_due(f"{agent} {session_id} {directory}", _COMPACTION_PAUSE_SECONDS):
        transcript = os.path.join(directory, transcript_path) if transcript_path else ""
        inbox.put(agent, session_id or "", transcript, directory, ended=ended)
        _wake_worker()


def catch_up(cwd: str) -> None:
    """For session start: a closed terminal, or a crash, ends a session without a hook."""
    directory = os.path.abspath(cwd or ".")
    if _is_watched(directory) and inbox.is_due(directory, _CATCH_UP_PAUSE_SECONDS):
        inbox.put("", "", "", directory, ended=False)
        _wake_worker()


def start_context(cwd: str) -> str:
    """The user's tendencies and the lessons that have travelled, for the model."""
    shared = notes.read_note(bulletin.NEWS, bulletin.LESSONS) or {}
    has_any = any(shared.values()) or os.path.exists(state_path(bulletin.SELF_MODEL))
    return bulletin.context_from(_bulletin_for(cwd)) if has_any and not _is_our_own_call() else ""


def take_nudge(cwd: str) -> str:
    """The line for the person, at most once a day."""
    counts = notes.read_note(bulletin.NEWS, bulletin.WAITING)
    if _is_our_own_call() or not counts:
        return ""
    known = _bulletin_for(cwd)
    line = bulletin.nudge_line(bulletin.learnings_in(counts, known["project"]))
    if not (line and known["nudge"] and bulletin.claim_todays_nudge()):
        return ""
    return bulletin.prepared_nudge(cwd or ".") or line


def _is_our_own_call() -> bool:
    return bool(os.environ.get("SAIDONCE_CHILD"))  # core.home.CHILD_VARIABLE, without pathlib.


def _bulletin_for(cwd: str) -> Bulletin:
    """Making one is slow, so ask only when there is something to say."""
    if known := bulletin.current_bulletin(bulletin.bulletin_name(cwd or ".")):
        return known
    from saidonce.workflows.automatic.bulletins import write_bulletin
    from saidonce.workflows.workspace import Workspace

    return write_bulletin(Workspace(cwd or "."))


def _is_watched(directory: str) -> bool:
    """Without a bulletin, it is left to the worker to read the settings."""
    known = bulletin.current_bulletin(bulletin.bulletin_name(directory))
    return not _is_our_own_call() and (not known or known["enabled"])


def _wake_worker() -> None:
    """A worker that holds the lock looks at the inbox again after letting go of it."""
    lock = inbox.open_lock()
    try:
        if inbox.set_lock(lock, held=True):
            _start_worker(lock)
    finally:
        os.close(lock)


def _start_worker(lock: int) -> None:
    """It inherits the lock, so that no second one starts, and none of the agent's pipes."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        inbox.set_lock(lock, held=False)  # A lock is not inherited there.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "saidonce.hook.worker"],
        cwd=state_path(inbox.BACKGROUND),  # Nothing may be imported or run from the project.
        env=os.environ | {"SAIDONCE_HOME": state_path()},
        stdin=lock,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
