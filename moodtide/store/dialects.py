"""The few statements that differ between SQLite and Postgres."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite

from moodtide.store.rows import Row


def insert(connection: sa.Connection, table: sa.Table) -> Any:
    return (postgresql if _is_postgres(connection) else sqlite).insert(table)


def insert_many(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> tuple[Any, Any]:
    """A statement and its parameters. Postgres gets one JSON text, for binding values is slow."""
    if not _is_postgres(connection):
        return sqlite.insert(table), rows
    return _from_json(table, tuple(rows[0])), {"rows": to_json(rows).decode()}


@cache
def _from_json(table: sa.Table, names: tuple[str, ...]) -> postgresql.Insert:
    document = sa.cast(sa.bindparam("rows", type_=sa.Text), sa.JSON)
    columns = (sa.column(name, table.c[name].type) for name in names)
    given = sa.func.json_to_recordset(document).table_valued(*columns)
    return postgresql.insert(table).from_select(
        names, given.render_derived(with_types=True).select()
    )


def among(
    connection: sa.Connection, column: sa.ColumnElement[Any], texts: Collection[str | None]
) -> sa.ColumnElement[bool]:
    if _is_postgres(connection):
        return column == sa.any_(sa.cast(list(texts), sa.ARRAY(sa.Text)))
    return column.in_(texts)


def lock(connection: sa.Connection, names: list[str]) -> None:
    """Holds the names until the transaction ends. A SQLite writer has the whole file already.

    They are taken in one order, so two writers with the same posts cannot deadlock.
    """
    if _is_postgres(connection):
        each = sa.func.unnest(sa.cast(names, sa.ARRAY(sa.Text))).column_valued()
        slots = sa.select(sa.func.hashtext(each).label("slot")).order_by("slot").subquery()
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(slots.c.slot)))


def _is_postgres(connection: sa.Connection) -> bool:
    return connection.dialect.name == "postgresql"
