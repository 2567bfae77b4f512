"""Giving new images their groups. A group gets its side once, and never merges with another."""

import random
from collections import Counter
from datetime import date, tzinfo
from itertools import batched
from statistics import median

import numpy as np

from labeling.models import MAX_IDS_PER_QUERY, Group, Image, Project, Side
from labeling.splits import days
from labeling.splits.near_duplicates import Entries, NearDuplicateIndex, load_index
from labeling.splits.sampling import draw_test_groups
from labeling.splits.time_groups import TimeBlock, TimeGroups


def assign_groups(project: Project, images: list[Image], zone: tzinfo) -> None:
    """Set the day, group, side and lot of unsaved `images`. The caller must hold the project lock.

    An image whose `side` is already set keeps it. `zone` is the clock of frames with no source.
    """
    project.refresh_from_db(fields=["test_share", "untimed_test_deficit"])
    for image in images:
        image.split_supplied, image.lot = bool(image.side), random.random()
    _assign_timed(project, images, zone)
    untimed = [image for image in images if not image.captured_at]
    if untimed or Group.objects.filter(project=project, day=None).exists():
        stored = load_index(project)
        matches = [
            stored.find_near_duplicates(image.perceptual_hash, is_timed=bool(image.captured_at))
            for image in images
        ]
        _assign_untimed(project, images, matches)
        _flag_shared_near_duplicates(images, matches)
    _flag_shared_files(project, images)
    days.extend_day_spans(project, images)


def _assign_timed(project: Project, images: list[Image], zone: tzinfo) -> None:
    timed: list[tuple[Image, TimeBlock]] = []
    for image in images:
        if image.captured_at:
            image.day = days.get_day(image.captured_at, image.source, zone)
            timed.append((image, TimeBlock.from_time(image.day, image.captured_at)))
    is_live = any(image.source and image.source.live_since for image, _block in timed)
    for is_supplied in (True, False):
        subset = [pair for pair in timed if pair[0].split_supplied == is_supplied]
        groups = TimeGroups(project, Counter(block for _image, block in subset))
        if not is_supplied:
            groups.draw_sides(is_live=is_live)
        for image, block in subset:
            image.group = groups.get_group(block, image.side)
            image.side = image.group.side


def _assign_untimed(project: Project, images: list[Image], matches: list[Entries]) -> None:
    """Put each untimed image in the group of its nearest near-duplicate, or in a new one."""
    batch, new_groups = _index_batch(images, timed_only=True), list[Group]()
    for index, image in enumerate(images):
        if image.captured_at:
            continue
        stored = _filter_by_side(matches[index], image.side)
        in_batch = batch.find_near_duplicates(image.perceptual_hash, is_timed=False)["id"]
        duplicates = (
            images[each] for each in in_batch if image.side in ("", images[each].group.side)
        )
        if len(stored):
            side = Side.TEST if stored[0]["is_test"] else Side.TRAIN
            image.group = Group(pk=int(stored[0]["group"]), side=side)
            image.day = date.fromordinal(stored[0]["day"]) if stored[0]["day"] else None
        elif duplicate := next(duplicates, None):
            image.group, image.day = duplicate.group, duplicate.day
        else:
            image.group = Group(project=project, side=image.side)
            new_groups.append(image.group)
        batch.add(image.perceptual_hash, image_id=index, group=0, day=image.day)
    drawn = [image for image in images if not (image.day or image.split_supplied)]
    _draw_sides(project, [group for group in new_groups if not group.side], drawn)
    Group.objects.bulk_create(new_groups)
    for image in images:
        image.side = image.group.side


def _draw_sides(project: Project, groups: list[Group], images: list[Image]) -> None:
    """Set the sides of the new `groups`, and add the untimed `images` to the project's deficit."""
    if not images:
        return
    share, sizes = project.test_share, Counter(id(image.group) for image in images)

    def compute_deficit() -> float:
        sides = [image.group.side for image in images if image.group.side]
        return project.untimed_test_deficit + share * len(sides) - sides.count(Side.TEST)

    new_sizes = [sizes[id(group)] for group in groups]
    tests = draw_test_groups(
        new_sizes,
        share=share,
        deficit=compute_deficit(),
        # Most untimed images have no near-duplicate.
        typical_size=median([1, *new_sizes]) if len(new_sizes) > 2 else 1,
        keep_one=not Group.objects.filter(project=project, side=Side.TRAIN).exists(),
    )
    for index, group in enumerate(groups):
        group.side = Side.TEST if index in tests else Side.TRAIN
    project.untimed_test_deficit = compute_deficit()
    project.save(update_fields=["untimed_test_deficit"])


def _flag_shared_near_duplicates(images: list[Image], matches: list[Entries]) -> None:
    """Set `duplicate_in_training` on the new and stored test images that have one."""
    batch, stored_ids = _index_batch(images), set[int]()
    for image, stored in zip(images, matches, strict=True):
        if image.side == Side.TRAIN:
            stored_ids.update(_filter_by_side(stored, Side.TEST)["id"].tolist())
            continue
        is_timed = bool(image.captured_at)
        in_batch = batch.find_near_duplicates(image.perceptual_hash, is_timed=is_timed)
        image.duplicate_in_training = not np.concatenate([stored, in_batch])["is_test"].all()
    for ids in batched(stored_ids, MAX_IDS_PER_QUERY, strict=False):
        unflagged = Image.objects.filter(pk__in=ids, duplicate_in_training=False)
        unflagged.update(duplicate_in_training=True)


def _flag_shared_files(project: Project, images: list[Image]) -> None:
    """Flag the test images whose bytes the training side has, even if both are timed."""
    trained = {image.sha256 for image in images if image.side == Side.TRAIN}
    tests = [image for image in images if image.side == Side.TEST]
    copies = project.images.filter(sha256__in=trained, side=Side.TEST, duplicate_in_training=False)
    copies.update(duplicate_in_training=True)
    stored = project.images.filter(sha256__in={each.sha256 for each in tests}, side=Side.TRAIN)
    trained.update(stored.values_list("sha256", flat=True).distinct())
    for image in tests:
        image.duplicate_in_training |= image.sha256 in trained


def _index_batch(images: list[Image], *, timed_only: bool = False) -> NearDuplicateIndex:
    """Index unsaved images. An entry's `id` is the image's index in `images`."""
    batch = NearDuplicateIndex()
    for index, image in enumerate(images):
        if image.captured_at or not timed_only:
            batch.add(
                image.perceptual_hash, image_id=index, group=0, day=image.day, side=image.side
            )
    return batch


def _filter_by_side(entries: Entries, side: str) -> Entries:
    return entries[entries["is_test"] == (side == Side.TEST)] if side else entries
