"""From one transcript to what is stored of it: read, redact, detect. May run in a worker."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec

from saidonce.agents.discovery import Transcript
from saidonce.agents.formats import UNREADABLE
from saidonce.agents.reading import Reading, SessionLog, read
from saidonce.core.project import project_key
from saidonce.core.transcripts import Turn
from saidonce.signals.detector import classify
from saidonce.signals.redaction import redact
from saidonce.store.transcripts import Bookmark, Digest, ReadSession
from saidonce.workflows.chat_logs import read_chat_log
from saidonce.workflows.exclusion import is_excluded


class Job(msgspec.Struct, kw_only=True):
    transcript: Transcript
    #: The bookmark to store, still holding the cursor and counts of the reading before.
    bookmark: Bookmark


def digest_all(jobs: Sequence[Job], exclude: Sequence[str]) -> list[Digest]:
    project_of = cache(project_key)
    digests = []
    for job in jobs:
        reading = _read(job)
        skipped = Counter(job.bookmark.skipped if reading.resumed else {})
        del skipped[UNREADABLE]
        skipped.update(reading.skipped)
        kept = []
        for log in reading.sessions:
            project = project_of(log.session.directory)
            if is_excluded(project, exclude) or is_excluded(log.session.directory, exclude):
                skipped["sessions of excluded projects"] += not reading.resumed
            else:
                kept.append(_redacted(log, project))
        bookmark = msgspec.structs.replace(
            job.bookmark, cursor=reading.cursor, skipped=dict(+skipped)
        )
        if UNREADABLE in skipped:
            bookmark.stamp = ""  # So that the next scan tries again.
        digests.append(Digest(bookmark=bookmark, sessions=kept, resumed=reading.resumed))
    detect([turn for found in digests for entry in found.sessions for turn in entry.turns])
    return digests


def detect(turns: Sequence[Turn]) -> None:
    for turn, (kind, score) in zip(turns, classify(turns), strict=True):
        turn.kind, turn.score = kind, round(score, 3)


def redact_turn(turn: Turn) -> None:
    turn.text = redact(turn.text)
    turn.said_before = redact(turn.said_before)
    turn.said_after = redact(turn.said_after)
    turn.did_before = tuple(map(redact, turn.did_before))
    turn.refused = redact(turn.refused)


def _read(job: Job) -> Reading:
    if job.transcript.format:
        return read(job.transcript, job.bookmark.cursor)
    return read_chat_log(job.transcript)


def _redacted(log: SessionLog, project: str) -> ReadSession:
    for turn in log.turns:
        turn.agent, turn.project = log.session.agent, project
        redact_turn(turn)
    for call in log.calls:
        call.command = redact(call.command)
    return ReadSession(session=log.session, project=project, turns=log.turns, calls=log.calls)
