"""Lists: each is filtered, and comes a page at a time."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from labeling.fields import StrictSerializer, validated

USUAL, MOST = 200, 10_000
LINK = OpenApiParameter(
    "Link",
    str,
    OpenApiParameter.HEADER,
    response=[200],
    description='The next page, as rel="next".',
)


class PageQuery(StrictSerializer):
    offset = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    limit = serializers.IntegerField(default=USUAL, min_value=1, max_value=MOST)


def paged(
    item: type[serializers.Serializer], name: str, /, **filters: serializers.Field
) -> Callable[[Callable[..., Any]], Callable[..., Response]]:
    """For a `get` that returns rows in order. A filter's `source` is its lookup."""
    for each in filters.values():
        # A serializer copies its fields from their arguments.
        each._kwargs["required"] = False  # type: ignore[attr-defined]
    query = type(f"{name}Query", (PageQuery,), dict(filters))

    def decorate(get: Callable[..., Any]) -> Callable[..., Response]:
        @extend_schema(
            operation_id=f"{name}_list", parameters=[query, LINK], responses=item(many=True)
        )
        @wraps(get)
        def page(view: Any, request: Request, **kwargs: Any) -> Response:
            rows, asked = (
                get(view, request, **kwargs),
                validated(query, request.query_params.dict()),
            )
            offset, limit = asked.pop("offset"), asked.pop("limit")
            some = list((rows.filter(**asked) if asked else rows)[offset : offset + limit + 1])
            following = replace_query_param(request.build_absolute_uri(), "offset", offset + limit)
            headers = {"Link": f'<{following}>; rel="next"'} if len(some) > limit else {}
            return Response(
                item(some[:limit], many=True, context={"view": view}).data, headers=headers
            )

        return page

    return decorate
