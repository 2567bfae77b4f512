"""The files in a zip or a tar. They are read into memory, so no name ever reaches the disk."""

import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import compression
from labeling.formats.errors import DamagedError
from labeling.formats.text import decoded

MAX_ENTRIES = 500_000
# An archive may unpack to this many times its size, or to LEAST_ROOM if that is more.
MAX_RATIO = 200
LEAST_ROOM = 2 * 1024**3
# A zip's list of its files is read at once.
MAX_DIRECTORY_BYTES = 400 * MAX_ENTRIES
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
# Names that aren't marked as UTF-8 come from a Mac, or from a Chinese or western Windows.
NAME_ENCODINGS = ["utf_8", "gb18030", "cp850"]
# zipfile can't read Deflate64, and doesn't bound what bzip2 and LZMA unpack to.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
FAULTS = (zipfile.BadZipFile, tarfile.TarError, ValueError, *compression.FAULTS)
# A DataMet radar's volume is a tar of these.
DATAMET_NAMES = ("navigation.txt", "archiviation.txt", "SCAN.dat")


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    # None for a link or a device. It must be called before the next member is asked for.
    read: Callable[[], bytes] | None


class Allowance:
    """What an archive, with all the archives in it, may still unpack."""

    def __init__(self, size: int) -> None:
        self._entries, self._bytes = MAX_ENTRIES, max(MAX_RATIO * size, LEAST_ROOM)

    def spend(self, entries: int, size: int) -> None:
        self._entries -= entries
        self._bytes -= size
        if self._entries < 0:
            message = _("The archive has more than the limit of %(n)s entries. Split or unpack it.")
            raise RefusedError(message % {"n": f"{MAX_ENTRIES:,}"})
        if self._bytes < 0:
            message = _(
                "The archive unpacks to more than %(n)s times its size, which is the limit."
            )
            raise RefusedError(message % {"n": MAX_RATIO})


def members(file: IO[bytes], kind: str, allowance: Allowance) -> Iterator[Member]:
    with _faults_named():
        yield from (_in_zip if kind == "zip" else _in_tar)(file, allowance)


def is_radar_volume(file: IO[bytes]) -> bool:
    """For a tar."""
    with _faults_named(), tarfile.open(fileobj=compression.stream(file), mode="r|") as tar:
        first = islice((each for each in tar if each.isfile()), 1)
        return any(each.name.rpartition("/")[2] in DATAMET_NAMES for each in first)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    # ZipFile would load millions of entries before they could be counted.
    if end := zipfile._EndRecData(file):  # type: ignore[attr-defined]
        stated, directory_bytes = end[4], end[5]
        Allowance(0).spend(max(stated, directory_bytes * MAX_ENTRIES // MAX_DIRECTORY_BYTES), 0)
    return zipfile.ZipFile(file)


def _in_zip(file: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    with open_zip(file) as archive:
        entries = [each for each in archive.infolist() if not each.is_dir()]
        allowance.spend(len(entries), sum(each.file_size for each in entries))
        if entries and all(each.flag_bits & ENCRYPTED_FLAG for each in entries):
            raise RefusedError(_("It is locked with a password. Unpack it first."))
        for entry, name in zip(entries, _zip_names(entries), strict=True):
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            read = None if is_link else partial(_read_zipped, archive, entry)
            yield Member(name, entry.file_size, read)


def _zip_names(entries: list[zipfile.ZipInfo]) -> Iterator[str]:
    """All are decoded together, since one short name says little about its encoding."""

    def unmarked(entry: zipfile.ZipInfo) -> bool:
        own_name = entry.filename.replace("/", "\\") != entry.orig_filename.replace("/", "\\")
        return not (entry.flag_bits & UTF8_FLAG or own_name or entry.filename.isascii())

    raw = b"\0".join(each.orig_filename.encode("cp437") for each in entries if unmarked(each))
    names = iter(decoded(raw.replace(b"\0", b" /// "), NAME_ENCODINGS).split(" /// "))
    return (next(names, each.filename) if unmarked(each) else each.filename for each in entries)


def _read_zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & ENCRYPTED_FLAG:
        raise RefusedError(_("It is locked with a password. Unpack it first."))
    if entry.compress_type not in METHODS:
        raise RefusedError(_("It is packed by another method than Deflate. Unpack it first."))
    with _faults_named(), archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _in_tar(file: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    with tarfile.open(fileobj=compression.stream(file), mode="r|", encoding="utf-8") as tar:
        while entry := tar.next():
            # It would keep every header.
            tar.members.clear()  # type: ignore[attr-defined]
            allowance.spend(1, entry.size)
            name = decoded(entry.name.encode("utf-8", "surrogateescape"), NAME_ENCODINGS)
            if not entry.isdir():
                read = partial(_read_tarred, tar, entry) if entry.isfile() else None
                yield Member(name, entry.size, read)
        if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:
            raise DamagedError("unexpected end of data")


def _read_tarred(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    with _faults_named():
        return member.read() if (member := tar.extractfile(entry)) else b""


@contextmanager
def _faults_named() -> Iterator[None]:
    try:
        yield
    except (*FAULTS, NotImplementedError) as error:
        raise DamagedError(str(error)) from error
