"""The embedded broker: kombu's SQLAlchemy transport, on a SQLite file of its own."""

from typing import Any

from django.conf import settings
from filelock import FileLock
from kombu.transport import sqlalchemy
from sqlalchemy import URL, Engine, create_engine, event

from skysite.sqlite.journal import build_pragmas


class Channel(sqlalchemy.Channel):
    def _engine_from_config(self) -> Engine:
        path = settings.DATA_DIR / "broker.sqlite3"
        engine = create_engine(URL.create("sqlite", database=str(path)))
        # Without waiting for the disk. A message lost to a power cut is sent again by the sweep.
        pragmas = build_pragmas(path, durable=False)
        event.listen(engine, "connect", lambda database, _: database.executescript(pragmas))
        return engine

    def _open(self) -> Any:
        # Processes that start together would race to create the tables.
        with FileLock(settings.DATA_DIR / "locks" / "broker"):
            return super()._open()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        message = super()._get(queue)
        # kombu keeps delivered messages for ever.
        self.session.query(self.message_cls).filter_by(visible=False).delete()
        self.session.commit()
        return message


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.1
