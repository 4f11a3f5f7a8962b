"""Which sessions a job covers."""

from pathlib import Path

from msgspec import Struct

from saidonce.core.errors import UsageError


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

    @property
    def is_limited(self) -> bool:
        return bool(self.days or self.sessions or self.run or self.paths)

    def __post_init__(self) -> None:
        if any(limit is not None and limit < 1 for limit in (self.days, self.sessions)):
            raise UsageError("A number of days or of sessions must be at least 1.")
