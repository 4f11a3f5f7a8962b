"""Acknowledged batches, and whether their lessons have been banked."""

from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, false, select

from saidonce.store.owners import Owner
from saidonce.store.service_tables import jobs
from saidonce.store.sql import as_json, decoded


class Job(Struct, kw_only=True):
    """One user's part of a batch."""

    id: str
    owner: Owner
    run: str
    time: datetime
    #: The ids of the items that are still to be read.
    items: list[str] = []
    done: bool = False
    error: str = ""


def add(connection: Connection, job: Job) -> None:
    row = {"id": job.id, "owner": job.owner.key, "run": job.run, "time": job.time}
    connection.execute(jobs.insert(), row | {"done": job.done, "body": as_json(job)})


def finish(connection: Connection, job: Job, error: str = "") -> None:
    body = as_json(msgspec.structs.replace(job, items=[], done=True, error=error))
    # The time tells it from a batch that was sent again after its user had been erased.
    same = jobs.c.id == job.id, jobs.c.owner == job.owner.key, jobs.c.time == job.time
    connection.execute(jobs.update().where(*same).values(done=True, body=body))


def parts_of(connection: Connection, job_id: str) -> list[Job]:
    return _read(connection, jobs.c.id == job_id)


def waiting_in(connection: Connection, owner: Owner, run: str) -> list[Job]:
    return _read(connection, jobs.c.owner == owner.key, jobs.c.run == run, jobs.c.done == false())


def waiting_since(connection: Connection, moment: datetime) -> list[str]:
    query = select(jobs.c.id).where(jobs.c.done == false(), jobs.c.time <= moment)
    return list(dict.fromkeys(connection.scalars(query.order_by(jobs.c.time))))


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    return decoded(connection, select(jobs.c.body).where(*conditions).order_by(jobs.c.time), Job)
