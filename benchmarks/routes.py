"""Every route of the site, from its own table of addresses. The tests use it too."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.urls import URLResolver, get_resolver, reverse

# Views of the grid that take different roads through the database.
GRIDS = [
    *("sort=newest&state=labelled", "state=open&suggestion=cumulus", "label=contrail"),
    *("source=camera-3&since=2024-01-01T02:00", "name=00777", "annotator=user1", "sort=least-sure"),
    *("like={image_id}", "reason=any", "reason=prediction", "reason=contradicted", "split=test"),
    *("unfamiliar=true", "basis=reviewed", "answers=failed-checks", "state=review"),
]


def routes(
    resolver: URLResolver | None = None, prefix: str = "", parameters: tuple[str, ...] = ()
) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """Each one's name, parameters and view."""
    for entry in (resolver or get_resolver()).url_patterns:
        names = (*parameters, *entry.pattern.converters)
        if isinstance(entry, URLResolver):
            yield from routes(
                entry, prefix + (f"{entry.namespace}:" if entry.namespace else ""), names
            )
        else:
            yield f"{prefix}{entry.name}", names, entry.callback


def addresses(values: Mapping[str, object]) -> dict[str, str]:
    """By name, for each route whose parameters all have values."""
    return {
        name: reverse(name, kwargs={each: values[each] for each in parameters})
        for name, parameters, _view in routes()
        if values.keys() >= set(parameters)
    }
