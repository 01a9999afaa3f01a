"""The few statements that differ between SQLite and Postgres."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from moodtide.store.rows import Row

_STORE_LOCK = 0x6D6F6F64, 1


def is_postgres(connection: sa.Connection) -> bool:
    return connection.dialect.name == "postgresql"


def insert(connection: sa.Connection, table: sa.TableClause) -> Any:
    return (postgresql if is_postgres(connection) else sqlite).insert(table)


def insert_many(
    connection: sa.Connection, table: sa.TableClause, rows: Sequence[Row]
) -> tuple[Any, Any]:
    """A statement and its parameters. Postgres gets one JSON text, for binding values is slow."""
    if not is_postgres(connection):
        return sqlite.insert(table), rows
    return _from_json(table, tuple(rows[0])), {"rows": to_json(rows).decode()}


def add_rows(connection: sa.Connection, table: sa.TableClause, rows: Sequence[Row]) -> None:
    if rows:
        connection.execute(*insert_many(connection, table, rows))


@cache
def _from_json(table: sa.TableClause, names: tuple[str, ...]) -> postgresql.Insert:
    document = sa.cast(sa.bindparam("rows", type_=sa.Text), sa.JSON)
    columns = (sa.column(name, table.c[name].type) for name in names)
    given = sa.func.json_to_recordset(document).table_valued(*columns)
    return postgresql.insert(table).from_select(
        names, given.render_derived(with_types=True).select()
    )


class _OneOf(FunctionElement[bool]):
    """A column, and a query for its values. The query runs first, and an index finds them."""

    inherit_cache = True


@compiles(_OneOf)
def _one_of(element: _OneOf, compiler: Any, **how: Any) -> str:
    column, values = (compiler.process(part, **how) for part in element.clauses)
    if compiler.dialect.name == "postgresql":  # IN would be planned as a join
        return f"{column} = ANY (ARRAY{values})"
    return f"{column} IN {values}"


def one_of(column: sa.ColumnElement[Any], values: sa.Select[Any]) -> sa.ColumnElement[bool]:
    return _OneOf(column, values.correlate(None).scalar_subquery())


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: Any, **how: Any) -> str:
    column, values = (compiler.process(part, **how) for part in element.clauses)
    if compiler.dialect.name != "postgresql":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    kind = "bigint" if isinstance(next(iter(element.clauses)).type, sa.Integer) else "text"
    return f"{column} = ANY (ARRAY(SELECT json_array_elements_text({values}::json)::{kind}))"


def among(column: sa.ColumnElement[Any], values: Collection[Any] | None) -> sa.ColumnElement[bool]:
    """One parameter for any number of values. For None, it is `listed` at execution."""
    given = sa.bindparam("listed") if values is None else listed(values)["listed"]
    return _Among(column, given)


def listed(values: Collection[Any]) -> dict[str, str]:
    return {"listed": to_json(list(values)).decode()}


def enter(connection: sa.Connection, alone: bool) -> None:
    """Every change to posts or topics begins so. A SQLite writer is always alone."""
    if is_postgres(connection):
        take = sa.func.pg_advisory_xact_lock if alone else sa.func.pg_advisory_xact_lock_shared
        connection.execute(sa.select(take(*_STORE_LOCK)))


def lock(connection: sa.Connection, names: list[str]) -> None:
    """Holds the names until the transaction ends.

    They are taken in one order, so two writers with the same posts cannot deadlock.
    """
    if is_postgres(connection):
        each = sa.func.unnest(sa.cast(names, sa.ARRAY(sa.Text))).column_valued()
        slots = sa.select(sa.func.hashtext(each).label("slot")).order_by("slot").subquery()
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(slots.c.slot)))
