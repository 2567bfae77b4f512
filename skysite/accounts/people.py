"""What a site admin does to accounts, and what people do to their own."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Loan, Project, Role, Slot
from labeling.roles import set_role
from skysite.accounts.invitations import delete_unauthorized_invitations
from skysite.accounts.password_resets import delete_unauthorized_reset_links
from skysite.accounts.tokens import revoke_all_tokens


def everyone() -> QuerySet[User]:
    return User.objects.order_by("-is_active", "username")


@transaction.atomic
def change_person(
    *, person: User, by: User, is_active: bool | None = None, is_superuser: bool | None = None
) -> None:
    """Update `person`. Deactivation revokes their sessions, tokens and links."""
    if person == by and False in (is_active, is_superuser):
        raise RefusedError(_("You would lock yourself out. Ask another admin to do this."))
    changes = {"is_active": is_active, "is_superuser": is_superuser}
    User.objects.filter(pk=person.pk).update(
        **{name: value for name, value in changes.items() if value is not None}
    )
    person.refresh_from_db()
    delete_unauthorized_invitations()
    delete_unauthorized_reset_links()
    if is_active is False:
        revoke_all_tokens(person)
        Loan.objects.filter(holder=person).delete()
        Slot.objects.filter(
            project__in=list(Project.objects.values_list("pk", flat=True)), holder=person
        ).update(holder=None, expires_at=None)
        theirs = [
            each.pk
            for each in Session.objects.iterator()
            if each.get_decoded().get(SESSION_KEY) == str(person.pk)
        ]
        Session.objects.filter(pk__in=theirs).delete()


@transaction.atomic
def set_member_role(
    *, project: Project, user: User, role: Role | None, by: User | None = None
) -> None:
    """Set `user`'s role, or remove them if it is None. A former admin's invitations are deleted."""
    set_role(project=project, user=user, role=role, by=by)
    delete_unauthorized_invitations()


def set_email(*, person: User, email: str, password: str) -> None:
    """Whoever has the address can reset the password, so changing it needs the password."""
    if not person.check_password(password):
        raise RefusedError(_("That isn't your password."))
    person.email = email
    person.save(update_fields=["email"])
