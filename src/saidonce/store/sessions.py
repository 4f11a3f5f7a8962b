"""Reading back sessions, with their turns and tool calls."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from heapq import heappush, heappushpop
from operator import attrgetter
from sys import intern, maxsize

import msgspec
from sqlalchemy import Connection, Table, exists, select

from saidonce.core.transcripts import ToolCall, Turn
from saidonce.store import tables
from saidonce.store.sql import batches


class StoredSession(msgspec.Struct, frozen=True, gc=False):
    key: str
    transcript: str
    id: str
    agent: str
    project: str
    headless: bool
    started: datetime
    ended: datetime


def projects(connection: Connection) -> list[str]:
    return list(connection.scalars(select(tables.sessions.c.project).distinct()))


def listed(connection: Connection, *, with_empty: bool = False) -> list[StoredSession]:
    """Oldest first, so that a parent comes before its fork."""
    sessions = tables.sessions
    query = select(*(sessions.c[name] for name in StoredSession.__struct_fields__))
    if not with_empty:
        query = query.where(exists().where(tables.turns.c.session == sessions.c.key))
    order = (sessions.c.started, sessions.c.ended, sessions.c.key)
    return [
        StoredSession(key, transcript, id, intern(agent), intern(project), headless, started, ended)
        for key, transcript, id, agent, project, headless, started, ended in connection.execute(
            query.order_by(*order)
        )
    ]


def turns_of(
    connection: Connection, sessions: Sequence[StoredSession], with_context: int = maxsize
) -> list[Turn]:
    """Each turn once, in its earliest session, oldest first.

    Only the latest `with_context` of them keep what the agent said and did around them.
    """
    whole: list[tuple[datetime, str, Turn]] = []
    decode = msgspec.json.Decoder(Turn).decode
    once: dict[str, Turn] = {}
    for body in _bodies(connection, tables.turns, sessions):
        turn = decode(body)
        turn.session, turn.agent = intern(turn.session), intern(turn.agent)
        turn.project = intern(turn.project)
        if once.setdefault(turn.id, turn) is not turn:
            continue
        if len(whole) < with_context:
            heappush(whole, (turn.time, turn.id, turn))
        else:
            old = heappushpop(whole, (turn.time, turn.id, turn))[2] if whole else turn
            old.said_before, old.did_before, old.said_after = "", (), ""
    return sorted(once.values(), key=attrgetter("time", "session", "position"))


def calls_of(connection: Connection, sessions: Sequence[StoredSession]) -> list[ToolCall]:
    """Each call once, in its earliest session, as that session last reported it."""
    decode = msgspec.json.Decoder(list[ToolCall]).decode
    once: dict[str, ToolCall] = {}
    for body in _bodies(connection, tables.calls, sessions):
        for call in decode(body):
            if once.get(call.id, call).session == call.session:
                once[call.id] = call
    return sorted(once.values(), key=lambda call: call.time)


def _bodies(
    connection: Connection, table: Table, sessions: Sequence[StoredSession]
) -> Iterator[bytes]:
    for batch in batches([session.key for session in sessions]):
        query = select(table.c.session, table.c.body).where(table.c.session.in_(batch))
        by_session: dict[str, list[bytes]] = {key: [] for key in batch}
        for key, body in connection.execute(query.order_by(*table.primary_key)).all():
            by_session[key].append(body)
        for bodies in by_session.values():
            yield from bodies
