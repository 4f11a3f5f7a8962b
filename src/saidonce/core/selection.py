"""Which sessions a job covers."""

from pathlib import Path

from msgspec import Struct


class Selection(Struct, frozen=True, kw_only=True):
    """With nothing set, the project's whole history."""

    #: Transcripts, or folders of them, to read in place of discovery.
    paths: tuple[Path, ...] = ()
    all_projects: bool = False
    days: int | None = None
    #: Only the latest so many.
    sessions: int | None = None
    #: One session's id, or the start of it.
    run: str | None = None
