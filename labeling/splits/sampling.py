"""Drawing the test groups at random, so that they hold the right share of the images."""

import math
import random
from collections.abc import Sequence

# A final score needs this many independent test days or groups, and this many labels in them.
MIN_TEST_UNITS, MIN_TEST_LABELS = 5, 10
MAX_DRAWS = 50
# A draw may miss the target image count by this fraction, or by one typical group.
TOLERANCE = 0.05


def draw_test_groups(
    sizes: Sequence[float],
    *,
    share: float,
    deficit: float,
    typical_size: float,
    keep_one: bool,
    min_images: float = 0,
) -> set[int]:
    """Return the indices in `sizes` of the new groups that go to the test side.

    `sizes` are expected image counts. `deficit` is how many test images the project lacks for
    `share` so far. With `keep_one`, the first group stays on the training side. The first draw
    that is near the target is taken, so group size decides only where it would upset the share.
    Where the groups are enough for a final score, those drawn hold at least `min_images`.
    """
    candidates = list(range(keep_one, len(sizes)))
    if not share or not candidates:
        return set()
    target = deficit + share * sum(sizes)
    proportional_count = share * len(sizes) + 1e-9
    # These bounds keep both sides varied where a few groups hold most of the images.
    min_count = max(int(proportional_count / 2), min(int(proportional_count), MIN_TEST_UNITS))
    max_count = math.ceil((1 + share) / 2 * len(sizes))
    min_images = min_images if min_count >= MIN_TEST_UNITS else 0
    best, least_error = set[int](), math.inf
    for _draw in range(MAX_DRAWS):
        random.shuffle(candidates)
        chosen, rounding, remaining = set[int](), random.random(), target
        for index in candidates:
            is_needed = len(chosen) < min_count or target - remaining < min_images
            if len(chosen) < max_count and (is_needed or sizes[index] * rounding < remaining):
                chosen.add(index)
                remaining -= sizes[index]
        if abs(remaining) < least_error:
            best, least_error = chosen, abs(remaining)
        if least_error <= max(typical_size, TOLERANCE * target):
            break
    return best
