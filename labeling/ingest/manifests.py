"""The manifest in a zip that Skysite exported, which says where each picture came from."""

import csv
import io
from contextlib import suppress
from datetime import datetime
from typing import IO

from labeling.exchange.cells import unguard
from labeling.formats import limits
from labeling.ingest import archives
from labeling.ingest.arrivals import Provenance

NAME = "manifest.csv"
COLUMNS = (
    *("file", "path", "label", "basis", "split", "group", "source", "captured_at"),
    *("width", "height", "sha256", "file_sha256", "problem"),
)


def manifest_in(file: IO[bytes]) -> bytes:
    """Empty for any other file."""
    with suppress(KeyError, RuntimeError, *archives.FAULTS), archives.open_zip(file) as archive:
        if archive.getinfo(NAME).compress_type in archives.METHODS:
            with archive.open(NAME) as member:
                content = member.read(limits.MAX_FILE_BYTES)
            return content if ",".join(COLUMNS).encode() in content[:200] else b""
    return b""


def provenances(file: IO[bytes]) -> dict[str, Provenance]:
    """By the members' names."""
    found = {}
    with suppress(ValueError, TypeError, csv.Error):
        for row in csv.DictReader(io.StringIO(manifest_in(file).decode("utf-8-sig"), newline="")):
            time = datetime.fromisoformat(row["captured_at"]) if row["captured_at"] else None
            if row["source"].isprintable() and (time is None or time.tzinfo):
                found[row["file"]] = Provenance(row["sha256"], unguard(row["source"])[:100], time)
    return found
