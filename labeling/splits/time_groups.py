"""Groups of timed frames: whole days or, in a project of very few days, hours."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime
from statistics import median
from typing import NamedTuple, Self

from labeling.models import Group, Project, Side
from labeling.splits.sampling import MIN_TEST_LABELS, draw_test_groups

# With fewer days than this, hours are groups, so that there is at least a provisional score.
MIN_DAYS_FOR_DAY_GROUPS = 5
# More days are sure to follow at a live source.
MIN_LIVE_DAYS_FOR_DAY_GROUPS = 2

# A group's `day` and `hour`.
type GroupKey = tuple[date, int | None]


class TimeBlock(NamedTuple):
    """The day and the UTC hour of a frame."""

    day: date
    utc_date: date
    utc_hour: int

    @classmethod
    def from_time(cls, day: date, time: datetime) -> Self:
        utc_time = time.astimezone(UTC)
        return cls(day, utc_time.date(), utc_time.hour)

    @property
    def hour_key(self) -> GroupKey:
        return self.utc_date, self.utc_hour


class TimeGroups:
    """Finds or creates the groups of some time blocks. The caller must hold the project lock."""

    def __init__(self, project: Project, blocks: Mapping[TimeBlock, float]) -> None:
        """`blocks` has the number of new frames in each block."""
        self._project, self._blocks = project, blocks
        self._timed = Group.objects.filter(project=project, day__isnull=False)
        self._groups: dict[GroupKey, dict[str, Group]] = defaultdict(dict)
        if blocks:
            dates = [each for block in blocks for each in (block.day, block.utc_date)]
            for group in self._timed.filter(day__range=(min(dates), max(dates))):
                assert group.day
                self._groups[group.day, group.hour][group.side] = group

    def get_group(self, block: TimeBlock, side: str = "") -> Group:
        """Return the block's group: on `side` if one is supplied, and else after `draw_sides`."""
        if side:
            return self._get_or_create((block.day, None), side)
        groups = self._find(block)
        return groups.get(Side.TRAIN) or groups[Side.TEST]

    def draw_sides(self, *, is_live: bool = False, is_whole_import: bool = False) -> None:
        """Create a group for each block that has none.

        Unless `is_whole_import`, more frames of these days may follow, so a group is expected to
        grow to the project's typical size.
        """
        if not (missing := {b: n for b, n in self._blocks.items() if not self._find(b)}):
            return
        counts_by_day: dict[date, Counter[str]] = defaultdict(Counter)
        for day, side, count in self._project.day_spans.values_list("day", "side", "image_count"):
            counts_by_day[day][side] = count
        day_count = len(counts_by_day.keys() | {block.day for block in self._blocks})
        min_days = MIN_LIVE_DAYS_FOR_DAY_GROUPS if is_live else MIN_DAYS_FOR_DAY_GROUPS
        by_hour = day_count < min_days and not self._timed.filter(hour=None).exists()
        sizes: dict[GroupKey, float] = defaultdict(float)
        for block, size in missing.items():
            if by_hour:
                sizes[block.hour_key] += size
            elif counts := counts_by_day.get(block.day):
                # A day with any training frame can't give a test score.
                side = Side.TRAIN if counts[Side.TRAIN] else Side.TEST
                self._get_or_create((block.day, None), side)
            else:
                sizes[block.day, None] += size
        # Days that are on both sides count for neither, unless hours are the groups.
        earlier = [counts for counts in counts_by_day.values() if by_hour or len(counts) == 1]
        self._draw(sizes, earlier, by_hour, is_whole_import)

    def _draw(
        self,
        sizes: dict[GroupKey, float],
        earlier_days: list[Counter[str]],
        by_hour: bool,
        is_whole_import: bool,
    ) -> None:
        if not sizes:
            return
        totals, share = sum(earlier_days, Counter[str]()), self._project.test_share
        if by_hour:
            earlier_size = totals.total() / max(self._timed.count(), 1)
        else:
            earlier_size = median([counts.total() for counts in earlier_days] or [0])
        expected = [size if is_whole_import else max(size, earlier_size) for size in sizes.values()]
        tests = draw_test_groups(
            expected,
            share=share,
            deficit=share * totals.total() - totals[Side.TEST],
            typical_size=max(earlier_size, median(expected)),
            keep_one=not Group.objects.filter(project=self._project, side=Side.TRAIN).exists(),
            min_images=0 if by_hour else MIN_TEST_LABELS - totals[Side.TEST],
        )
        sides = [Side.TEST if index in tests else Side.TRAIN for index in range(len(sizes))]
        groups = Group.objects.bulk_create(
            Group(project=self._project, side=side, day=day, hour=hour)
            for (day, hour), side in zip(sizes, sides, strict=True)
        )
        for key, group in zip(sizes, groups, strict=True):
            self._groups[key][group.side] = group

    def _find(self, block: TimeBlock) -> dict[str, Group]:
        """Return the block's existing groups by side. A supplied split may give it two."""
        return self._groups.get(block.hour_key) or self._groups.get((block.day, None), {})

    def _get_or_create(self, key: GroupKey, side: str) -> Group:
        if side not in self._groups[key]:
            self._groups[key][side] = Group.objects.create(
                project=self._project, side=side, day=key[0], hour=key[1]
            )
        return self._groups[key][side]
