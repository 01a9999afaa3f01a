"""Opens a database and brings its tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa

import moodtide.schemas
from moodtide.schemas.errors import RefusedData, StoreError, StoreOutage

_MIGRATIONS = Path(moodtide.schemas.__file__).parent / "migrations"
_MIGRATION_LOCK = 0x6D6F6F64
# A server that vanishes without closing its connections is noticed within a minute.
_PATIENCE = {"connect_timeout": "10", "keepalives_idle": "20", "tcp_user_timeout": "40000"}
# Every query has an index, but a plan made while a table is small would scan it ever after.
_READING = """SELECT set_config('timezone', 'UTC', true), set_config('enable_seqscan', 'off', true),
    set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)"""
# A writer that freezes must not hold up the others for good.
_WRITING = _READING + ", set_config('idle_in_transaction_session_timeout', '2min', true)"


def connect(address: str, create: bool) -> sa.Engine:
    """`address` is a SQLAlchemy URL, or the path of a SQLite file."""
    try:
        url = (
            sa.make_url(address) if "://" in address else sa.URL.create("sqlite", database=address)
        )
    except sa.exc.ArgumentError, ValueError:
        raise StoreError(
            "--db is not a database URL, such as postgresql://user@host/name."
        ) from None
    options: dict[str, Any]
    if url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg", query={**_PATIENCE, **url.query})
        options = {"client_encoding": "utf8"}
    elif url.get_backend_name() == "sqlite":
        if not url.database or not (create or Path(url.database).is_file()):
            raise StoreError(f"There is no database at {url}. `moodtide run` makes one.")
        options = {"timeout": 60, "isolation_level": None}  # `transaction` begins them itself
    else:
        raise StoreError(f"Moodtide stores in SQLite or Postgres, not {url.get_backend_name()}.")
    engine = sa.create_engine(url, connect_args=options, hide_parameters=True, pool_pre_ping=True)
    try:
        _migrate(engine)
    except StoreError:
        engine.dispose()
        raise
    return engine


@contextmanager
def transaction(engine: sa.Engine, writes: bool = False) -> Iterator[sa.Connection]:
    """All or nothing. A reader sees the store as it stood at one moment."""
    try:
        with engine.connect() as connection:
            if engine.name == "sqlite":
                for setting in "foreign_keys = ON", "secure_delete = ON", "cache_size = -32000":
                    connection.exec_driver_sql(f"PRAGMA {setting}")
                # A writer that began as a reader would fail at once, not wait, beside another.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            else:
                if not writes:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                connection.exec_driver_sql(_WRITING if writes else _READING)
            yield connection
            connection.commit()
    except sa.exc.DBAPIError as error:
        where = engine.url.set(query={}).render_as_string(hide_password=True)
        kind = RefusedData if isinstance(error, sa.exc.DataError) else StoreOutage
        raise kind(f"The database at {where} failed: {error.orig}") from error


def _migrate(engine: sa.Engine) -> None:
    config = alembic.config.Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with transaction(engine, writes=True) as connection:
        if engine.name == "postgresql":  # workers may all start at once
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config.attributes["connection"] = connection
        try:
            alembic.command.upgrade(config, "head")
        except alembic.util.CommandError as error:
            raise StoreError(f"A newer Moodtide wrote this database; upgrade. ({error})") from error
    if engine.name == "sqlite":
        # So that a reader never blocks the writer. It lasts, so one of several openers is enough.
        with suppress(sa.exc.OperationalError), engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
