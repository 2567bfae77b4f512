"""One page of the images that match some filters."""

from dataclasses import dataclass

from labeling.browse.cards import Card, cards
from labeling.browse.filters import Filters, matching
from labeling.browse.sorts import write_cursor
from labeling.classes import ClassFinder
from labeling.visibility import Viewer


@dataclass(frozen=True)
class Page:
    images: list[Card]
    # The cursor of the following page, if there is one.
    next: str | None


def page_of(viewer: Viewer, filters: Filters, finder: ClassFinder) -> Page:
    viewer = filters.looking(viewer)
    places = filters.sort.places(viewer, matching(viewer, filters), filters)
    shown = places[: filters.limit]
    following = write_cursor(shown[-1]) if len(places) > len(shown) else None
    return Page(cards(viewer, [pk for _, pk in shown], finder), following)
