"""Timed frames for tests of the split and of scores."""

from datetime import UTC, datetime, timedelta

from labeling.classes import ClassFinder
from labeling.exchange.attaching import import_labels
from tests.pictures import COLOURS, jpeg

FIRST_DAY = datetime(2024, 3, 1, tzinfo=UTC)


def create_frames(day_count, hours=(9, 12, 15), first_day=0, prefix=""):
    """Return files by path, with a frame at each of `hours` and the colours in turn."""
    files = {}
    for day in range(first_day, first_day + day_count):
        for index, hour in enumerate(hours):
            time, colour = FIRST_DAY + timedelta(days=day, hours=hour), list(COLOURS)[index % 3]
            seed = round(time.timestamp()) + len(prefix)
            files[f"{prefix}{colour}/{time:%Y%m%d_%H%M%S}.jpg"] = jpeg(seed, colour)
    return files


def get_colour(path):
    return path.split("/")[-2]


def label_by_directory(project, images=None):
    finder = ClassFinder(project)
    images = project.images.all() if images is None else images
    labels = [(each.pk, finder.find(get_colour(each.path))) for each in images]
    import_labels(project=project, labels=labels)


def find_shared_days(project):
    """Return the days that have images on both sides."""
    train, test = (
        set(project.images.filter(side=side).values_list("day", flat=True))
        for side in ("train", "test")
    )
    return train & test - {None}
