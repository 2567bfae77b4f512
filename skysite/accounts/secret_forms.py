"""Forms that create a secret and show it once: API tokens, invitations and reset links.

Each rendered form has a random `form_id`, so a repeated POST creates nothing. The secret crosses
the redirect in the session, since the browser discards the first response of a double click.
"""

import uuid
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from skysite.accounts.models import FormSubmission

SESSION_KEY_PREFIX = "secret:"


def submit_secret_form(
    request: HttpRequest, page_path: str, create_secret: Callable[[], dict[str, str]]
) -> HttpResponse:
    """Call `create_secret` unless this form was already submitted, and redirect to `page_path`.

    `create_secret` returns the template context that shows the secret on that page.
    """
    try:
        form_id = uuid.UUID(request.POST.get("form_id", ""))
    except ValueError:
        form_id = uuid.uuid4()
    with transaction.atomic():
        _submission, is_first = FormSubmission.objects.get_or_create(pk=form_id)
        if is_first:
            request.session[SESSION_KEY_PREFIX + page_path] = create_secret()
            # A concurrent duplicate waits for this commit, and its redirect must find the secret.
            # A later save by the middleware could restore a secret that was already shown.
            request.session.save()
            request.session.modified = False
    return redirect(page_path)


def pop_secret_context(request: HttpRequest) -> dict[str, Any]:
    """Return a new `form_id` and this page's pending secret, which leaves the session."""
    return {"form_id": uuid.uuid4(), **request.session.pop(SESSION_KEY_PREFIX + request.path, {})}
