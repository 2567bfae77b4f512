"""Joining by invitation, and a project's members."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from labeling.errors import RefusedError
from labeling.links import whole_link
from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message
from skysite.accounts import invitations
from skysite.accounts.people import set_member_role
from skysite.accounts.secret_forms import pop_secret_context, submit_secret_form


class JoinForm(UserCreationForm):
    class Meta(UserCreationForm.Meta):
        fields = ("username", "email")

    def __init__(self, data: dict[str, str] | None) -> None:
        super().__init__(data)
        self.fields["username"].help_text = ""
        self.fields["email"].help_text = _("Optional. It is only for resetting your password.")
        self.fields["password1"].help_text = _("At least 8 characters, and not a common one.")
        self.fields["password2"].help_text = ""


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label=_("Role"), choices=Role.choices, coerce=Role)


class PasswordView(SuccessMessageMixin, PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("projects")
    success_message = _("Saved.")


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find(token)
    if invitation is None:
        return render(request, "accounts/link_spent.html", status=404)
    form = JoinForm(request.POST.dict() if request.method == "POST" else None)
    signed_in = request.user if isinstance(request.user, User) else None
    if form.is_bound and (signed_in or form.is_valid()):
        with refusal_as_message(request):
            user = signed_in or form.save(commit=False)
            invitations.accept(invitation=invitation, user=user)
            login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect(invitation.project or "projects")
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


@never_cache
@role_required(Role.ADMIN)
def members(request: SignedInRequest, project: Project) -> HttpResponse:
    form = RoleForm(request.POST or None)

    def create_link() -> dict[str, str]:
        token = invitations.invite(project=project, role=form.cleaned_data["role"], by=request.user)
        return {"link": whole_link(request, invitations.link_path(token))}

    if form.is_valid():
        return submit_secret_form(request, request.path, create_link)
    context = {
        "form": form,
        **pop_secret_context(request),
        "roles": Role.choices,
        "memberships": project.memberships.select_related("user").order_by("user__username"),
        "invitations": invitations.open_invitations().filter(project=project).order_by("pk"),
    }
    return render(request, "accounts/members.html", context)


@require_POST
@role_required(Role.ADMIN)
def change_member(request: SignedInRequest, project: Project, user_id: int) -> HttpResponse:
    form = RoleForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    role = None if "remove" in request.POST else form.cleaned_data["role"]
    with refusal_as_message(request):
        if membership := project.memberships.filter(user=user_id).first():
            set_member_role(project=project, user=membership.user, role=role, by=request.user)
        elif role:
            raise RefusedError(
                gettext("That person is no longer a member. Send them a new invitation.")
            )
        messages.success(request, _("Saved.") if role else _("The member is removed."))
    return redirect("members", project.slug)


@require_POST
@role_required(Role.ADMIN)
def withdraw(request: SignedInRequest, project: Project, invitation_id: int) -> HttpResponse:
    project.invitations.filter(pk=invitation_id).delete()
    messages.success(
        request, _("The invitation no longer works. Anyone who has already used it stays a member.")
    )
    return redirect("members", project.slug)
