"""Seeing through gzip, bzip2 and xz, in which FITS files, radar volumes and tars often come."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from labeling.formats import limits
from labeling.formats.errors import DamagedError, TooManyBytesError
from labeling.formats.signatures import HEAD_BYTES, Signature, signature_of

OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
FAULTS = (EOFError, OSError, zlib.error, lzma.LZMAError)
STEP = 1024**2


def stream(file: IO[bytes]) -> IO[bytes]:
    """The file from its start, decompressed. One that isn't compressed is returned itself."""
    file.seek(0)
    opener = OPENERS.get(file.read(3))
    file.seek(0)
    return opener(file) if opener else file


def sniff(file: IO[bytes]) -> Signature:
    with _faults_named():
        return signature_of(stream(file).read(HEAD_BYTES))


def expand(file: IO[bytes], into: IO[bytes]) -> None:
    plain = stream(file)
    while True:
        with _faults_named():
            block = plain.read(STEP)
        if not block:
            return
        if into.tell() + len(block) > limits.MAX_FILE_BYTES:
            raise TooManyBytesError
        into.write(block)


@contextmanager
def _faults_named() -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise DamagedError(str(error)) from error
