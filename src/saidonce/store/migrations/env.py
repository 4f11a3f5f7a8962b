"""Alembic runs this file; `store.schema` hands it an open transaction."""

from alembic import context

from saidonce.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
