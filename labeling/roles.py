"""Who may do what in a project."""

from contextvars import ContextVar

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.http import Http404
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Membership, Project, Role
from labeling.statements import Given, selects

# Whether the request under way has needed an admin, for the log of their actions.
as_admin = ContextVar("as_admin", default=False)


def projects_of(user: User) -> QuerySet[Project]:
    """The projects that the user may see, each with their `role`. Site admins run them all."""
    return _projects(user, site_admin=user.is_superuser)


def _projects(user: Given, *, site_admin: bool) -> QuerySet[Project]:
    if site_admin:
        return Project.objects.annotate(role=Value(Role.ADMIN.value))
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


@selects
def _named(user: Given, slug: Given, *, site_admin: bool) -> QuerySet[Project]:
    return _projects(user, site_admin=site_admin).filter(slug=slug).order_by()


def enter(*, user: User, slug: str, needed: Role) -> tuple[Project, Role]:
    """To an outsider, a project looks the same as one that doesn't exist."""
    found = _named(user.pk, slug, site_admin=user.is_superuser)
    if not found:
        raise Http404(_("There is no project “%(slug)s” that you belong to.") % {"slug": slug})
    role = Role(vars(found[0])["role"])
    require(role, needed)
    return found[0], role


def require(role: Role, needed: Role) -> None:
    if not role.covers(needed):
        raise PermissionDenied(_("That needs the role of %(role)s.") % {"role": needed.label})
    if needed == Role.ADMIN:
        as_admin.set(True)


def require_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied(_("Only a site admin can do that."))
    as_admin.set(True)


@transaction.atomic
def set_role(*, project: Project, user: User, role: Role | None, by: User | None = None) -> None:
    """Give the user a role, or with None take them off the project. Their labels stay."""
    if user == by and not user.is_superuser and role != Role.ADMIN:
        raise RefusedError(_("You would lock yourself out. Ask another admin to do this."))
    project.lock()
    if role:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    else:
        Membership.objects.filter(project=project, user=user).delete()
        project.slots.filter(holder=user).update(holder=None, expires_at=None)
        project.loans.filter(holder=user).delete()
