"""Decoding the next pictures while a network works on the last."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

# A GPU takes pictures faster than a few cores can decode them.
THREADS = min(32, os.cpu_count() or 1)
GPU_CHUNK = 256


def overlapped[Chunk, Result](
    compute: Callable[[Chunk], Result], chunks: Iterable[Chunk]
) -> Iterator[tuple[Chunk, Result]]:
    """In order, with two under way at a time, so that the network never waits for a decoder."""
    under_way: deque[tuple[Chunk, Future[Result]]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for chunk in chunks:
            under_way.append((chunk, pool.submit(compute, chunk)))
            if len(under_way) == 2:
                earlier, result = under_way.popleft()
                yield earlier, result.result()
        for chunk, result in under_way:
            yield chunk, result.result()
