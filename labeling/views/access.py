"""The check that stands before every page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from labeling import roles
from labeling.models import Project, Role
from labeling.visibility import Viewer

View = Callable[..., HttpResponse]


class SignedInRequest(HttpRequest):
    user: User
    # Set by `role_required`, for the view and for the project's navigation bar.
    project: Project
    role: Role
    viewer: Viewer


def role_required(needed: Role) -> Callable[[View], View]:
    """Turn the address's slug into the project, for members who have at least this role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: SignedInRequest, slug: str, **kwargs: Any) -> HttpResponse:
            request.project, request.role = roles.enter(user=request.user, slug=slug, needed=needed)
            request.viewer = Viewer(request.project, request.user, request.role)
            return view(request, request.project, **kwargs)

        return login_required(checked)

    return decorate


def site_admin_required(view: View) -> View:
    @wraps(view)
    def checked(request: SignedInRequest, **kwargs: Any) -> HttpResponse:
        roles.require_site_admin(request.user)
        return view(request, **kwargs)

    return login_required(checked)
