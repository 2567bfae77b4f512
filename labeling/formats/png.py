"""Reading a PNG file's chunks, and its rows without holding the whole image."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from labeling.formats.errors import DamagedError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CHUNK_HEADER = struct.Struct(">I4s")
CRC_BYTES = 4
READ_BYTES = 64 * 1024
# By Pillow's raw mode. Palette images and depths under 8 bits take one byte a pixel when loaded.
BYTES_PER_PIXEL = {
    "L": 1,
    "LA": 2,
    "RGB": 3,
    "RGBA": 4,
    "I;16B": 2,
    "LA;16B": 4,
    "RGB;16B": 6,
    "RGBA;16B": 8,
}
LOSSLESS_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True)
class Chunk:
    type: bytes
    # The file offset of its header, and the length of its data.
    start: int
    length: int

    @property
    def end(self) -> int:
        return self.start + CHUNK_HEADER.size + self.length + CRC_BYTES


def iter_chunks(file: IO[bytes]) -> Iterator[Chunk]:
    """Yield the chunks up to IEND. At each, `file` is positioned at the chunk's data."""
    file.seek(offset := len(SIGNATURE))
    while len(header := file.read(CHUNK_HEADER.size)) == CHUNK_HEADER.size:
        length, chunk_type = CHUNK_HEADER.unpack(header)
        yield (chunk := Chunk(chunk_type, offset, length))
        if chunk_type == b"IEND":
            return
        file.seek(offset := chunk.end)


def read_exif(file: IO[bytes], stored: Image.Image) -> Image.Exif:
    """Return the EXIF of `stored`. Pillow's PNG plugin would load all pixels to look for it."""
    for chunk in iter_chunks(file):
        if chunk.type == b"eXIf":
            stored.info["exif"] = b"Exif\0\0" + file.read(chunk.length)
    return Image.Image.getexif(stored)


def is_streamable(stored: ImageFile.ImageFile) -> bool:
    """Return whether `iter_raw_strips` can read `stored`, which must not be loaded yet."""
    return (
        stored.format == "PNG"
        and not stored.info.get("interlace")
        and stored.tile[0].args in BYTES_PER_PIXEL
    )


def iter_raw_strips(
    file: IO[bytes], stored: ImageFile.ImageFile, row_ranges: Iterable[range]
) -> Iterator[NDArray[np.uint8]]:
    """Yield the unfiltered bytes of consecutive `row_ranges`, indexed by row, column and byte."""
    pixel_bytes = BYTES_PER_PIXEL[str(stored.tile[0].args)]
    previous_row = np.zeros((stored.width, pixel_bytes), np.uint8)
    blocks, decompressor = _iter_compressed_blocks(file), zlib.decompressobj()
    for rows in row_ranges:
        data, length = bytearray(), len(rows) * (1 + previous_row.size)
        while len(data) < length:
            block = decompressor.unconsumed_tail or next(blocks, b"")
            inflated = decompressor.decompress(block, length - len(data))
            if not inflated and (decompressor.eof or not block):
                raise DamagedError("image file is truncated")
            data += inflated
        strip = _unfilter(np.frombuffer(data, np.uint8).reshape(len(rows), -1), previous_row)
        previous_row = strip[-1]
        yield strip


def _iter_compressed_blocks(file: IO[bytes]) -> Iterator[bytes]:
    for chunk in iter_chunks(file):
        if chunk.type == b"IDAT":
            for offset in range(0, chunk.length, READ_BYTES):
                yield file.read(min(READ_BYTES, chunk.length - offset))


def _unfilter(scanlines: NDArray[np.uint8], previous_row: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Undo the row filters with Pillow's decoder, by giving it `previous_row` as a first row.

    A filter combines only the corresponding bytes of neighbouring pixels, so a pixel that is wider
    than Pillow's four bytes can be decoded in two halves.
    """
    width, pixel_bytes = previous_row.shape
    filter_types = np.insert(scanlines[:, :1], 0, 0, axis=0)
    filtered = np.concatenate([[previous_row], scanlines[:, 1:].reshape(-1, width, pixel_bytes)])
    part_bytes = pixel_bytes if pixel_bytes in LOSSLESS_MODES else pixel_bytes // 2
    mode = LOSSLESS_MODES[part_bytes]
    # NumPy copies whole parts several times faster than their single bytes.
    parts = filtered.view(f"V{part_bytes}")
    for part in np.moveaxis(parts, 2, 0):
        data = np.hstack([filter_types, np.ascontiguousarray(part).view(np.uint8)]).tobytes()
        pixels = Image.frombytes(mode, (width, len(part)), zlib.compress(data, 0), "zip", mode)
        part[:] = np.frombuffer(pixels.tobytes(), part.dtype).reshape(part.shape)
    return parts.view(np.uint8)[1:]
