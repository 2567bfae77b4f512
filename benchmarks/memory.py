"""Peak memory of a process that reads very large images: `python -m benchmarks.memory`."""

import io
import multiprocessing
import struct
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from labeling.formats import pictures
from labeling.formats.errors import from_extra
from labeling.formats.portable import portable

VIEW_SIDE = 2048


def write_png(path: Path, *, side: int, channels: int) -> None:
    """Write a square 16-bit PNG of a 12-bit gradient, one row at a time."""
    row = np.linspace(0, 4095, side).repeat(channels).astype(">u2").tobytes()
    compressor = zlib.compressobj(1)
    # Filter type 2 with zero differences repeats the previous row.
    data = [compressor.compress(b"\2" + (bytes(len(row)) if y else row)) for y in range(side)]
    header = struct.pack(">IIBBBBB", side, side, 16, {1: 0, 3: 2}[channels], 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + b"".join(data) + compressor.flush(), b"IEND"]
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in chunks:
            file.write((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4))


def write_fits(path: Path, *, width: int, height: int) -> None:
    """Write a 16-bit monochrome frame of noise."""
    data = np.random.default_rng(0).integers(900, 1400, (height, width), dtype=np.uint16)
    from_extra("astropy.io.fits", "fits").writeto(path, data)


def render_view(path: Path) -> None:
    """Decode and shrink the file, as the first `view/` request for an image does."""
    with path.open("rb") as file:
        pictures.decode(file, at_least=VIEW_SIDE).pixels.thumbnail((VIEW_SIDE, VIEW_SIDE))


def read_for_ingest(path: Path) -> None:
    """Decode the file from memory and make a thumbnail, as `ingest` does."""
    content, side = path.read_bytes(), pictures.SMALL_SIDE
    pictures.decode(io.BytesIO(content), at_least=side).pixels.thumbnail((side, side))


def convert_for_export(path: Path) -> None:
    """Convert the file to an 8-bit PNG of full size, as a `folders` export does."""
    portable(path.read_bytes(), "", described=False)


@dataclass(frozen=True)
class Case:
    write: Callable[[Path], None]
    read: Callable[[Path], None]
    thread_count: int = 1


GRAY_PNG = partial(write_png, side=16_000, channels=1)
FITS_26_MP = partial(write_fits, width=6248, height=4176)
CASES = {
    "256 MP 16-bit gray PNG, ingest": Case(GRAY_PNG, read_for_ingest),
    "256 MP 16-bit gray PNG, export": Case(GRAY_PNG, convert_for_export),
    "256 MP 16-bit RGB PNG, ingest": Case(
        partial(write_png, side=16_000, channels=3), read_for_ingest
    ),
    "61 MP FITS, ingest": Case(partial(write_fits, width=9576, height=6388), read_for_ingest),
    "26 MP FITS, 4 views at once": Case(FITS_26_MP, render_view, thread_count=4),
    "26 MP FITS, ingest in 8 threads": Case(FITS_26_MP, read_for_ingest, thread_count=8),
}


def _read_in_threads(case: Case, path: Path) -> tuple[int, float]:
    started_at = time.perf_counter()
    with ThreadPoolExecutor(case.thread_count) as pool:
        list(pool.map(case.read, [path] * case.thread_count))
    seconds = time.perf_counter() - started_at
    # Unlike ru_maxrss, Linux's VmHWM doesn't inherit the parent process's peak.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kibibytes) * 1024, seconds


def measure_case(case: Case) -> tuple[int, float]:
    """Return the peak resident bytes and the seconds of a new process that runs `case`."""
    with tempfile.TemporaryDirectory() as directory:
        case.write(path := Path(directory) / "image")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_read_in_threads, case, path).result()


def main() -> None:
    for name, case in CASES.items():
        peak_bytes, seconds = measure_case(case)
        print(f"{name}: {peak_bytes / 1e6:,.0f} MB, {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
