"""Writing a zip as a stream, with names that any system can unpack."""

import io
import json
import re
import shutil
import tempfile
import time
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

BLOCK = 1024**2
# With its folders, a name stays well within Windows' 260 characters, and a Unix's 255 bytes.
LONGEST_NAME = 48
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
# What the list at the zip's end needs to know of each file.
ENTRY = (
    "filename",
    "compress_type",
    "flag_bits",
    "header_offset",
    "CRC",
    "compress_size",
    "file_size",
    "extract_version",
)


def safe_name(name: str) -> str:
    name = re.sub(r"[^\w.()+, -]", "_", unicodedata.normalize("NFKC", name))[:LONGEST_NAME]
    name = name.strip(". ") or "_"
    return f"_{name}" if DEVICES.fullmatch(name) else name


class _Outlet(io.RawIOBase):
    """Keeps only what hasn't been sent, so that ZipFile can still go back to a file's header."""

    def __init__(self, held: IO[bytes]) -> None:
        self._held, self._sent = held, 0

    def write(self, data: Any) -> int:
        return self._held.write(data)

    def tell(self) -> int:
        return self._sent + self._held.tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._sent + self._held.seek(offset - self._sent)

    def drain(self) -> Iterator[bytes]:
        self._sent = self.tell()
        self._held.seek(0)
        yield from iter(lambda: self._held.read(BLOCK), b"")
        self._held.seek(0)
        self._held.truncate()


class _Directory:
    """Stands in for ZipFile's list of its files, which would grow in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count, self._time = file, 0, time.gmtime()[:6]

    def entry(self, name: str) -> zipfile.ZipInfo:
        entry = zipfile.ZipInfo(name, self._time)
        entry.external_attr = 0o644 << 16
        return entry

    def append(self, entry: zipfile.ZipInfo) -> None:
        self._file.write(json.dumps([getattr(entry, name) for name in ENTRY]).encode() + b"\n")
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[zipfile.ZipInfo]:
        self._file.seek(0)
        for values in map(json.loads, self._file):
            entry = self.entry(values[0])
            for name, value in zip(ENTRY, values, strict=True):
                setattr(entry, name, value)
            yield entry


class Zip(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._outlet, self._directory = _Outlet(self.spool()), _Directory(self.spool())
        self._zip = self.enter_context(zipfile.ZipFile(self._outlet, "w"))
        self._zip.filelist = self._directory  # type: ignore[assignment]

    def spool(self) -> IO[bytes]:
        """A file for something that is added at the end."""
        return self.enter_context(tempfile.SpooledTemporaryFile(8 * BLOCK))

    def add(self, name: str, content: bytes | IO[bytes], *, packed: bool = True) -> Iterator[bytes]:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        entry = self._directory.entry(name)
        entry.compress_type = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
        entry.file_size = file.seek(0, io.SEEK_END)
        file.seek(0)
        with self._zip.open(entry, "w") as member:
            shutil.copyfileobj(file, member, BLOCK)
        self._zip.NameToInfo.clear()
        return self._outlet.drain()

    def end(self) -> Iterator[bytes]:
        self._zip.close()
        return self._outlet.drain()
