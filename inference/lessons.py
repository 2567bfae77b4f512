"""The labels that a model learnt from, packed. A large project stores them again at each label."""

import json
import zlib
from collections.abc import Sequence
from itertools import accumulate

import numpy as np


def pack(image_ids: Sequence[int], keys: Sequence[str]) -> bytes:
    """Each id is kept as its step from the last, which compresses to almost nothing."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    steps = np.diff(np.array(image_ids, dtype=np.int64), prepend=0).tolist()
    columns = [steps, [numbers[key] for key in keys], list(numbers)]
    return zlib.compress(json.dumps(columns, separators=(",", ":")).encode(), 1)


def unpack(packed: bytes | memoryview) -> dict[int, str]:
    """Class keys, by image id."""
    steps, numbers, keys = json.loads(zlib.decompress(packed)) if packed else ([], [], [])
    return {pk: keys[number] for pk, number in zip(accumulate(steps), numbers, strict=True)}
