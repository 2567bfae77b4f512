"""The log of admins' actions. It watches requests, so that no new route can be left out of it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import Resolver404, resolve

from labeling import roles
from skysite.logs import without_secrets
from skysite.operations.models import Action

WRITES = ("INSERT", "UPDATE", "DELETE")
HIDDEN = re.compile("password|secret|webhook")
# Each upload has a report of its own.
UNLOGGED = ("api:images", "api:upload-plan")
SUBJECTS = {
    "user_id": ("auth.User", "username"),
    "token_id": ("accounts.ApiToken", "user__username"),
    "image_id": ("labeling.Image", "path"),
    "class_id": ("labeling.LabelClass", "key"),
    "source_id": ("labeling.Source", "name"),
}
LONGEST, MOST_FIELDS = 300, 30


def actions() -> QuerySet[Action]:
    return Action.objects.select_related("by").order_by("-pk")


def note(
    name: str,
    *,
    by: User | None = None,
    project: str = "",
    request: str = "",
    details: Mapping[str, Any],
) -> None:
    fields = [
        (key, value)
        for key, value in details.items()
        if key not in ("csrfmiddlewaretoken", "form_id", "files")
    ]
    shown = {
        _text(key): "[hidden]" if HIDDEN.search(key) else _text(value)
        for key, value in fields[:MOST_FIELDS]
    }
    Action.objects.create(by=by, project=project[:100], name=name, request=request, details=shown)


def _text(value: object) -> str:
    return without_secrets("".join(filter(str.isprintable, str(value)[:LONGEST])))


def middleware(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A request is logged if it needed an admin, and something that it wrote was committed."""

    def watched(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return respond(request)
        committed: list[bool] = []

        def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
            result = execute(sql, *rest)
            if (
                roles.as_admin.get()
                and sql.startswith(WRITES)
                and not committed
                and Action._meta.db_table not in sql
            ):
                transaction.on_commit(lambda: committed.append(True))
            return result

        roles.as_admin.set(False)
        subjects = _subjects(request)
        with connection.execute_wrapper(watch):
            response = respond(request)
        route = request.resolver_match
        if (
            committed
            and route
            and route.view_name not in UNLOGGED
            and isinstance(request.user, User)
        ):
            note(
                route.url_name or "",
                by=request.user,
                project=route.kwargs.get("slug", ""),
                request=f"{request.method} {request.path}",
                details={**subjects, **_sent(request, response)},
            )
        return response

    return watched


def _subjects(request: HttpRequest) -> dict[str, str]:
    """What the ids in its address stand for. Afterwards those rows may be gone."""
    if not re.search(r"/\d", request.path_info):
        return {}
    try:
        ids = resolve(request.path_info).kwargs
    except Resolver404:
        return {}
    return {
        name.removesuffix("_id"): str(
            apps.get_model(table).objects.filter(pk=ids[name]).values_list(field, flat=True).first()
        )
        for name, (table, field) in SUBJECTS.items()
        if name in ids
    }


def _sent(request: HttpRequest, response: HttpResponse) -> Mapping[str, Any]:
    context = getattr(response, "renderer_context", None)
    data = vars(context["request"]).get("_full_data") if context else request.POST
    if isinstance(data, QueryDict):
        return {key: ", ".join(map(str, values)) for key, values in data.lists()}
    return data if isinstance(data, dict) else {}
