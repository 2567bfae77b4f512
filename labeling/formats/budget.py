"""Limiting the pixels that the threads of one process decode at the same time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from labeling.formats.limits import LARGE_PIXELS

# Decoding a full HD frame takes so little memory that it need not wait behind a large picture.
EXEMPT_PIXELS = 1920 * 1080


class PixelBudget:
    def __init__(self, capacity: int) -> None:
        self._capacity = self._available = capacity
        self._released = threading.Condition()
        # Held by the next thread in line, so that smaller requests can't starve it.
        self._admission = threading.Lock()

    @contextmanager
    def reserve(self, pixel_count: int) -> Iterator[None]:
        """Block until `pixel_count` pixels are available. A request over the capacity runs alone.

        A thread that holds a reservation must not request another.
        """
        if pixel_count <= EXEMPT_PIXELS:
            yield
            return
        reserved = min(pixel_count, self._capacity)
        with self._admission, self._released:
            self._released.wait_for(lambda: self._available >= reserved)
            self._available -= reserved
        try:
            yield
        finally:
            with self._released:
                self._available += reserved
                self._released.notify()


reserve_pixels = PixelBudget(LARGE_PIXELS).reserve
