"""Throttled logins, and resetting a password."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from axes.utils import reset as forgive_failures
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.links import whole_link
from skysite.accounts.password_resets import ResetTokenGenerator, filter_valid_links
from skysite.accounts.tokens import revoke_all_tokens
from skysite.operations import actions

MAIL = "reset-mail"
# One person gets no more reset mails than one in this time.
MAIL_PAUSE = timedelta(minutes=5)


def client_address(request: HttpRequest) -> str:
    """The proxy adds the address that it saw to the end of the header."""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return str((settings.BEHIND_PROXY and forwarded) or request.META.get("REMOTE_ADDR", ""))


def locked_out(request: HttpRequest, *_more: Any, **_options: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "accounts/locked_out.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response


class ResetForm(PasswordResetForm):
    def save(self, *arguments: Any, **options: Any) -> None:
        options["extra_email_context"] = {"site": whole_link(options["request"], "/").rstrip("/")}
        super().save(*arguments, **options)

    def get_users(self, email: str) -> Iterator[Any]:
        """Yield the users to email. Throttling comes first, since a new token revokes the last."""
        if settings.EMAIL_URL:
            yield from filter(_claim_reset_mail, super().get_users(email))


@transaction.atomic
def _claim_reset_mail(user: Any) -> bool:
    """Record a reset email to `user` and return True, unless one was sent within `MAIL_PAUSE`."""
    User.objects.select_for_update().get(pk=user.pk)
    if actions.actions().filter(name=MAIL, by=user, at__gt=timezone.now() - MAIL_PAUSE).exists():
        return False
    actions.note(MAIL, by=user, details={})
    return True


class AskForResetView(views.PasswordResetView):
    form_class = ResetForm
    token_generator = ResetTokenGenerator()
    template_name = "accounts/reset_ask.html"
    email_template_name = "accounts/reset_mail.txt"
    subject_template_name = "accounts/reset_subject.txt"
    success_url = reverse_lazy("login")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(mails=bool(settings.EMAIL_URL), **context)

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("If an account has that address, a link is on its way."))
        return super().form_valid(form)


class ResetView(views.PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    token_generator = ResetTokenGenerator()
    success_url = reverse_lazy("login")

    @transaction.atomic
    def form_valid(self, form: Any) -> HttpResponse:
        token = self.request.session[views.INTERNAL_RESET_SESSION_TOKEN]
        # Deleting the row claims the link against a concurrent reset or deactivation.
        deleted_count, _by_table = filter_valid_links(form.user, token).delete()
        if not deleted_count:
            return self.render_to_response({"validlink": False})
        forgive_failures(username=form.user.username)
        messages.success(self.request, _("Saved. Sign in with your new password."))
        if token_count := revoke_all_tokens(form.user):
            text = _("API tokens revoked: %(count)s. Make new ones on your account page.")
            messages.warning(self.request, text % {"count": token_count})
        return super().form_valid(form)
