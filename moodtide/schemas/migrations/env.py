"""Alembic's entry point. The store hands it a connection that is already in a transaction."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="moodtide_version")
context.run_migrations()
