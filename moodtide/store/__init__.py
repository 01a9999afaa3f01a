"""Every write and query, on SQLite or Postgres."""

from moodtide.store.store import Store

__all__ = ["Store"]
