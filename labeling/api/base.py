"""What every API view shares: the signed-in user, and the check of their role."""

from typing import Any, ClassVar, cast

from django.contrib.auth.models import User
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from labeling import roles
from labeling.models import Project, Role
from labeling.visibility import Viewer


class SignedInView(APIView):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # A page says whose it is. Should someone else have signed in on that browser since,
        # its unsaved labels must not go in under their name.
        if request.headers.get("X-Skysite-User", str(self.user.pk)) != str(self.user.pk):
            raise NotAuthenticated


class SiteAdminView(SignedInView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        roles.require_site_admin(self.user)


class ProjectView(SignedInView):
    # The least role for each method. One that isn't listed needs an admin.
    roles: ClassVar[dict[str, Role]] = {}
    project: Project
    role: Role

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = "GET" if request.method == "HEAD" else str(request.method)
        needed = self.roles.get(method, Role.ADMIN)
        self.project, self.role = roles.enter(user=self.user, slug=kwargs["slug"], needed=needed)

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.project, self.user, self.role)
