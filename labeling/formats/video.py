"""Frames from a surveillance camera's clip, through PyAV."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from labeling.formats.errors import DamagedError, NoPictureError, from_extra
from labeling.formats.limits import check_pixels

# High, since rain's streaks are the first thing that JPEG loses.
QUALITY = 95
# Over a shorter stretch, decoding every frame is quicker than going back to a key frame.
SEEK_BEYOND_SECONDS = 5
# Containers that can't be entered in the middle with any precision.
UNINDEXED = ("mpeg", "mpegts", "flv", "asf")
# Recorders state lengths that are a little off.
LENGTH_SLACK_SECONDS = 2


class Clip:
    def __init__(self, container: Any, seeks: bool) -> None:
        if not container.streams.video:
            raise NoPictureError
        self._container, self._stream, self._seeks = container, container.streams.video[0], seeks
        codec = self._stream.codec_context
        codec.thread_type = "AUTO"
        check_pixels(codec.width * codec.height)
        # Roughly, as JPEG.
        self.frame_bytes: int = codec.width * codec.height // 4
        # In UTC, by the standard.
        self.created: str = container.metadata.get("creation_time", "")
        ticks = self._stream.duration or 0
        self.seconds = float(ticks * self._stream.time_base) or (container.duration or 0) / 1e6

    def frames(self, every: float) -> Iterator[tuple[float, bytes]]:
        """A JPEG for every so many seconds, each with its own time from the clip's start."""
        decoded = self._container.decode(self._stream)
        start, wanted, reached = None, 0.0, 0.0
        while (frame := next(decoded, None)) is not None:
            tick = frame.dts if frame.pts is None else frame.pts
            if tick is None:
                continue
            start = tick if start is None else start
            seconds = round(float((tick - start) * self._stream.time_base), 3)
            reached = max(reached, seconds)
            if seconds < wanted:
                continue
            yield seconds, _jpeg(frame)
            wanted = (seconds // every + 1) * every
            if self._seeks and every > SEEK_BEYOND_SECONDS:
                ahead = start + int((wanted - 1) / self._stream.time_base)
                self._container.seek(ahead, stream=self._stream)
                decoded = self._container.decode(self._stream)
        if start is None:
            raise NoPictureError
        if wanted < self.seconds - LENGTH_SLACK_SECONDS:
            raise DamagedError(f"it ends after {reached:.0f} of {self.seconds:.0f} s")


@contextmanager
def opened(file: IO[bytes], container_format: str) -> Iterator[Clip]:
    """The format is named, so that FFmpeg never takes a file for a playlist of other files."""
    av = from_extra("av", "video")
    file.seek(0)
    try:
        with av.open(file, "r", format=container_format) as container:
            yield Clip(container, seeks=container_format not in UNINDEXED)
    except av.FFmpegError as error:
        raise DamagedError(error.strerror) from error


def _jpeg(frame: Any) -> bytes:
    out = io.BytesIO()
    frame.to_image().rotate(frame.rotation, expand=True).save(out, "JPEG", quality=QUALITY)
    return out.getvalue()
