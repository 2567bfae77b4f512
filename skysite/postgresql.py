"""PostgreSQL session settings. They are set after connecting: PgBouncer refuses `options`."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper


def configure_planner(connection: BaseDatabaseWrapper, **_kwargs: Any) -> None:
    """Disable merge joins and JIT compilation, unless DATABASE_URL's `options` sets them.

    Long jobs read images in chunks, and a merge join would scan the other table for each chunk.
    No query runs long enough to be worth compiling.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SELECT set_config(name, 'off', false) FROM pg_settings "
            "WHERE name IN ('enable_mergejoin', 'jit') AND source <> 'client'"
        )
