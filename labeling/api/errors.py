"""The API's one error format: {"detail": "a sentence that names the cause"}."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views import defaults
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from labeling.errors import RefusedError

logger = logging.getLogger(__name__)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RefusedError):
        return Response({"detail": str(error)}, error.status)
    if isinstance(error, OperationalError | InterfaceError | OSError):
        logger.error("A request failed: %s", error)
        message = _("The server's database or disk failed. Nothing was half saved, so try again.")
        return Response({"detail": message}, 503, headers={"Retry-After": "2"})
    if isinstance(error, TooManyFilesSent | TooManyFieldsSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        error = ParseError(_("Send at most %(n)s files in one request.") % {"n": limit})
    elif isinstance(error, SuspiciousOperation):
        error = ParseError(str(error))
    elif isinstance(error, RecursionError):
        error = ParseError(_("The JSON is nested too deeply."))
    return exception_handler(error, context)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """For addresses that match no route, which never reach DRF."""
    if not request.path.startswith("/api/"):
        return defaults.page_not_found(request, exception)
    message = _("There is no such route. Routes end with a slash; /api/v1/docs/ lists them.")
    return JsonResponse({"detail": message}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.bad_request(request, exception)
    return JsonResponse(
        {"detail": _("The request is malformed, or names another host.")}, status=400
    )


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.server_error(request)
    return JsonResponse(
        {"detail": _("Something went wrong. The server's log has the details.")}, status=500
    )
