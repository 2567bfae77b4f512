"""The table of sort orders. Each pages by keyset, so a late page is as quick as the first."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.module_loading import import_string
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from labeling.errors import RefusedError
from labeling.models import MAX_ID, Flag, Image

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from labeling.browse.filters import Filters
    from labeling.visibility import Viewer

# An image's value in the order, and its id, which breaks ties.
Place = tuple[Any, int]


@dataclass(frozen=True)
class Sort:
    key: str
    title: StrOrPromise
    # The places of up to one more image than the page holds, from after the filters' cursor.
    places: Callable[[Viewer, QuerySet[Image], Filters], list[Place]]
    gives_hints: bool = False


def write_cursor(place: Place) -> str:
    return f"{place[0]}~{place[1]}"


def read_cursor[T](cursor: str, parse: Callable[[str], T]) -> tuple[T, int]:
    value, _separator, pk = cursor.partition("~")
    try:
        return parse(value), max(0, min(int(pk), MAX_ID))
    except (ValueError, OverflowError) as error:
        message = gettext("The cursor doesn't belong to this sort. Start from the first page.")
        raise RefusedError(message) from error


def beyond(column: str, sign: str, place: Place, tie: str = "id") -> Q:
    """Rows after this place, going up or, with the sign "-", down. An index can serve it."""
    past = "lt" if sign else "gt"
    return Q(**{f"{column}__{past}e": place[0]}) & (
        Q(**{f"{column}__{past}": place[0]}) | Q(**{f"{tie}__{past}": place[1]})
    )


def _by_column(
    column: str, sign: str, viewer: Viewer, images: QuerySet[Image], filters: Filters
) -> list[Place]:
    tie = "id"
    if column != "time":
        images, tie = images.filter(suggestion__project=viewer.project), "suggestion__image_id"
    if filters.cursor:
        value, pk = read_cursor(filters.cursor, _utc if column == "time" else float)
        images = images.filter(beyond(column, sign, (value, pk)))
    ordered = images.order_by(sign + column, sign + tie)
    return list(ordered.values_list(column, "id")[: filters.limit + 1])


def flags_for(filters: Filters) -> QuerySet[Flag]:
    """Of any project. In a subquery, naming one would tempt SQLite to the wrong index."""
    if filters.reason in Flag.Reason.values:
        return Flag.objects.filter(reason=filters.reason)
    return Flag.objects.all()


def _by_urgency(viewer: Viewer, images: QuerySet[Image], filters: Filters) -> list[Place]:
    """An image with several flags takes the place of its most urgent one."""
    flags = flags_for(filters)
    higher = flags.filter(image=OuterRef("image"), priority__gt=OuterRef("priority"))
    flags = flags.filter(
        ~Exists(higher), Exists(images.filter(pk=OuterRef("image"))), project=viewer.project
    )
    if filters.cursor:
        flags = flags.filter(beyond("priority", "-", read_cursor(filters.cursor, float), "image"))
    ordered = flags.order_by("-priority", "-image_id").values_list("priority", "image")
    return list(ordered[: filters.limit + 1])


def _utc(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def imported(path: str) -> Callable[..., list[Place]]:
    """A sort's function by its dotted path, so that only those who use it import it."""
    return lambda *arguments: import_string(path)(*arguments)


SORTS: dict[str, Sort] = {}


def register(sort: Sort) -> None:
    SORTS[sort.key] = sort


_CHANCE = "suggestion__confidence"
register(Sort("oldest", _("Oldest first"), partial(_by_column, "time", "")))
register(Sort("newest", _("Newest first"), partial(_by_column, "time", "-")))
register(Sort("surest", _("Most confident first"), partial(_by_column, _CHANCE, "-"), True))
register(Sort("least-sure", _("Least confident first"), partial(_by_column, _CHANCE, ""), True))
register(Sort("urgent", _("Most urgent first"), _by_urgency))
