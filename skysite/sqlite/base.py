"""Django's SQLite backend, with writers that take their turn as soon as it comes.

Left to itself, a writer that finds the file locked sleeps longer each time, up to 100 ms.
"""

import sqlite3
import threading
import time

from django.db import OperationalError
from django.db.backends.sqlite3 import base

# A process's threads queue here, so that only one of them at a time asks for the file.
_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    _has_turn = False

    def _start_transaction_under_autocommit(self) -> None:
        seconds = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + seconds
        if not _turn.acquire(timeout=seconds):
            raise OperationalError("database is locked")
        self._has_turn = True
        try:
            with self.wrap_database_errors:
                self._begin(deadline, seconds)
        except BaseException:
            self._end_turn()
            raise

    def _begin(self, deadline: float, usual_wait: float) -> None:
        """A transaction that locks only at its first write would fail among other writers."""
        self.connection.execute("PRAGMA busy_timeout=1")
        try:
            while not self.connection.in_transaction:
                try:
                    self.connection.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                    if not busy or time.monotonic() > deadline:
                        raise
        finally:
            self.connection.execute(f"PRAGMA busy_timeout={1000 * usual_wait:.0f}")

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _turn.release()

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django calls this at the end of each transaction, before the hooks that wait for it."""
        self._end_turn()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> None:
        self._end_turn()
        super()._close()  # type: ignore[misc]
