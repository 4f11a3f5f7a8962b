"""Bringing the store up to date with transcripts on disk, reading only what is new."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from saidonce import __version__
from saidonce.agents.discovery import Transcript
from saidonce.core.text import digest
from saidonce.store import transcripts
from saidonce.store.sql import as_json
from saidonce.store.transcripts import Bookmark, Digest
from saidonce.workflows.workspace import Workspace

if TYPE_CHECKING:
    from saidonce.workflows.digesting import Job

#: Transcripts are read, detected and stored in batches of about this size.
BATCH_BYTES = 24_000_000


def transcript_key(transcript: Transcript) -> str:
    return digest(transcript.path, transcript.part)


def sync(workspace: Workspace, found: Sequence[Transcript]) -> Counter[str]:
    """Returns what was skipped in these transcripts, in this scan or an earlier one."""
    recipe = digest(__version__, *workspace.settings.exclude)
    by_key = {transcript_key(transcript): transcript for transcript in found}
    with workspace.store.reading() as connection:
        known = transcripts.bookmarks(connection, list(by_key))
    known = {key: mark for key, mark in known.items() if mark.recipe == recipe}
    stale = {
        key: transcript
        for key, transcript in by_key.items()
        if key not in known or known[key].stamp != transcript.stamp
    }
    if stale:
        jobs = [_job(key, transcript, known.get(key), recipe) for key, transcript in stale.items()]
        known |= _read_and_store(workspace, jobs)
    skipped: Counter[str] = Counter()
    for mark in known.values():
        if mark.skipped:
            skipped.update(mark.skipped)
    return skipped


def _job(key: str, transcript: Transcript, earlier: Bookmark | None, recipe: str) -> "Job":
    from saidonce.workflows.digesting import Job

    bookmark = Bookmark(key=key, source=as_json(transcript), stamp=transcript.stamp, recipe=recipe)
    if earlier:
        bookmark.cursor, bookmark.skipped = earlier.cursor, earlier.skipped
    return Job(transcript=transcript, bookmark=bookmark)


def _read_and_store(workspace: Workspace, jobs: list["Job"]) -> dict[str, Bookmark]:
    """Each batch is one transaction, so an interrupted scan keeps what it finished."""
    batches = list(_batched(jobs))
    stored: dict[str, Bookmark] = {}
    with workspace.progress("Reading transcripts", _size(jobs)) as advance:
        for batch, digests in zip(batches, _digested(workspace, batches), strict=True):
            with workspace.store.writing() as connection:
                transcripts.save(connection, digests)
            stored |= {found.bookmark.key: found.bookmark for found in digests}
            advance(_size(batch))
    return stored


def _digested(workspace: Workspace, batches: list[list["Job"]]) -> Iterator[list[Digest]]:
    from saidonce.workflows.digesting import digest_all

    exclude = workspace.settings.exclude
    workers = min(workspace.workers, len(batches))
    if workers < 2:
        yield from (digest_all(batch, exclude) for batch in batches)
        return
    from concurrent.futures import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        # Only a few batches are under way at once, so memory does not follow the history's size.
        running: deque[Future[list[Digest]]] = deque()
        for batch in batches:
            running.append(pool.submit(digest_all, batch, exclude))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _batched(jobs: list["Job"]) -> Iterator[list["Job"]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += job.transcript.size
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(jobs: list["Job"]) -> int:
    return sum(job.transcript.size for job in jobs)
