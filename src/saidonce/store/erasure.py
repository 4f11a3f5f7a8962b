"""Taking text out of the store: for good on request, and when it has grown old."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

import msgspec
from msgspec.json import encode
from sqlalchemy import Connection, exists, select

from saidonce.core.proposals import Findings
from saidonce.core.transcripts import ToolCall, Turn
from saidonce.store import reflections, tables
from saidonce.store.sessions import StoredSession
from saidonce.store.sql import as_json, batches, upsert
from saidonce.store.transcripts import FORGOTTEN, bookmarks


def erase(connection: Connection, sessions: Sequence[StoredSession], ids: Collection[str]) -> None:
    """Erase these turns and calls from the sessions, and never store them again."""
    upsert(connection, tables.forgotten, [{"id": each} for each in ids])
    turns, rows = tables.turns, tables.sessions
    for session in sessions:
        held = connection.scalars(select(turns.c.id).where(turns.c.session == session.key))
        gone = [each for each in held if each in ids]
        for batch in batches(gone):
            connection.execute(
                turns.delete().where(turns.c.session == session.key, turns.c.id.in_(batch))
            )
        _erase_calls(connection, session.key, ids)
        _count_forgotten(connection, session.transcript, len(gone))
    emptied = [~exists().where(table.c.session == rows.c.key) for table in (turns, tables.calls)]
    connection.execute(rows.delete().where(*emptied))


def allow_again(connection: Connection) -> int:
    """Let the next scan read everything afresh. Returns how many erasures that reverses."""
    connection.execute(tables.transcripts.delete())
    return connection.execute(tables.forgotten.delete()).rowcount


def erase_reflections(connection: Connection, found: Sequence[Findings]) -> None:
    for findings in found:
        connection.execute(
            tables.reflections.delete().where(tables.reflections.c.id == findings.id)
        )


def erase_quotes(connection: Connection, findings: Findings, turns: Collection[str]) -> None:
    """A proposal goes with its last quote, unless it records an edit or a refusal."""
    changed = []
    for proposal in findings.proposals:
        left = [evidence for evidence in proposal.evidence if evidence.turn not in turns]
        if len(left) == len(proposal.evidence):
            continue
        if left or proposal.status in ("applied", "declined"):
            changed.append(msgspec.structs.replace(proposal, evidence=left))
        else:
            _erase_proposal(connection, findings.id, proposal.number)
    if changed:
        reflections.save(connection, msgspec.structs.replace(findings, proposals=changed))


def erase_mentions(
    connection: Connection, findings: Findings, holds: Callable[[str], bool]
) -> None:
    """Erase each proposal whose text, or whose record of its edit, `holds` something."""
    rows = select(tables.proposals).where(tables.proposals.c.reflection == findings.id)
    for row in connection.execute(rows).all():
        if holds(row.body) or holds(row.landing or ""):
            _erase_proposal(connection, findings.id, row.number)
    if holds(as_json([findings.summary, findings.warnings, findings.dropped, findings.reported])):
        bare = msgspec.structs.replace(
            findings, summary="", warnings=[], dropped={}, reported={}, proposals=[]
        )
        reflections.save(connection, bare)


def overdue(connection: Connection, before: datetime) -> list[str]:
    return list(
        connection.scalars(select(tables.sessions.c.key).where(tables.sessions.c.stored < before))
    )


def expire(connection: Connection, sessions: Sequence[str], cited: Collection[str]) -> None:
    """Turns keep their time and kind, so that the statistics stay; calls go."""
    turns, decode = tables.turns, msgspec.json.Decoder(Turn).decode
    for batch in batches(sessions):
        rows = connection.execute(select(turns).where(turns.c.session.in_(batch))).all()
        counted = [
            {"session": row.session, "id": row.id, "body": encode(_counted(decode(row.body)))}
            for row in rows
            if row.id not in cited
        ]
        upsert(connection, turns, counted)
        connection.execute(tables.calls.delete().where(tables.calls.c.session.in_(batch)))
        expired = tables.sessions.update().where(tables.sessions.c.key.in_(batch))
        connection.execute(expired.values(stored=None))


def _counted(turn: Turn) -> Turn:
    return msgspec.structs.replace(
        turn, text="", said_before="", did_before=(), said_after="", refused=""
    )


def _erase_calls(connection: Connection, session: str, ids: Collection[str]) -> None:
    table = tables.calls
    for row in connection.execute(select(table).where(table.c.session == session)).all():
        calls = msgspec.json.decode(row.body, type=list[ToolCall])
        left, this_row = (
            [call for call in calls if call.id not in ids],
            table.c.number == row.number,
        )
        if not left:
            connection.execute(table.delete().where(this_row))
        elif len(left) < len(calls):
            connection.execute(table.update().where(this_row).values(body=encode(left)))


def _count_forgotten(connection: Connection, transcript: str, turns: int) -> None:
    for mark in bookmarks(connection, [transcript] if turns else []).values():
        skipped = mark.skipped | {FORGOTTEN: mark.skipped.get(FORGOTTEN, 0) + turns}
        row = tables.transcripts.update().where(tables.transcripts.c.key == transcript)
        connection.execute(row.values(skipped=as_json(skipped)))


def _erase_proposal(connection: Connection, reflection: str, number: int) -> None:
    table = tables.proposals
    connection.execute(
        table.delete().where(table.c.reflection == reflection, table.c.number == number)
    )
