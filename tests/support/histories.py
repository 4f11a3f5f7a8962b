"""Small invented histories: one list of messages for each session."""

from datetime import UTC, datetime, timedelta

from saidonce.core.transcripts import Turn

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def history(*sessions, **fields):
    """Sessions are a day apart, and `fields` are set on every turn."""
    return [
        Turn(
            id=f"t{day}.{position}",
            session=f"s{day}",
            time=START + timedelta(days=day, minutes=position),
            text=text,
            position=position,
            **fields,
        )
        for day, messages in enumerate(sessions)
        for position, text in enumerate([messages] if isinstance(messages, str) else messages)
    ]
