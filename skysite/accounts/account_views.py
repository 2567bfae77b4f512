"""A person's own account, and the site admin's page of everyone's."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from labeling.fields import validated
from labeling.links import whole_link
from labeling.views.access import SignedInRequest, site_admin_required
from labeling.views.forms import refusal_as_message
from skysite.accounts import people, tokens
from skysite.accounts.account_api import EmailSerializer, NewTokenSerializer, PersonChanges
from skysite.accounts.models import ApiToken
from skysite.accounts.password_resets import create_reset_path
from skysite.accounts.secret_forms import pop_secret_context, submit_secret_form


@never_cache
@login_required
def account(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            if "email" in request.POST:
                people.set_email(person=request.user, **validated(EmailSerializer, request.POST))
                messages.success(request, _("Saved."))
                return redirect("account")
            name = validated(NewTokenSerializer, request.POST)["name"]
            return submit_secret_form(
                request, request.path, lambda: {"secret": tokens.create_token(request.user, name)}
            )
    context = {
        "tokens": request.user.api_tokens.order_by("pk"),
        "email": request.POST.get("email", request.user.email),
        **pop_secret_context(request),
    }
    return render(request, "accounts/account.html", context)


@require_POST
@login_required
def revoke(request: SignedInRequest, token_id: int) -> HttpResponse:
    if ApiToken.objects.filter(pk=token_id).exists():
        token = get_object_or_404(tokens.revocable_by(request.user), pk=token_id)
        tokens.revoke(token=token, by=request.user)
    messages.success(request, _("The token is revoked."))
    return redirect("people" if request.POST.get("page") == "people" else "account")


@never_cache
@site_admin_required
def everyone(request: SignedInRequest) -> HttpResponse:
    users = people.everyone().prefetch_related("api_tokens", "memberships__project")
    return render(request, "accounts/people.html", {"people": users, **pop_secret_context(request)})


@require_POST
@site_admin_required
def person(request: SignedInRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)

    def create_link() -> dict[str, str]:
        path = create_reset_path(person=user, by=request.user)
        return {"link": whole_link(request, path), "link_username": user.username}

    with refusal_as_message(request):
        if "reset" in request.POST:
            return submit_secret_form(request, reverse("people"), create_link)
        changes = {name: value for name, value in request.POST.items() if name != "form_id"}
        people.change_person(person=user, by=request.user, **validated(PersonChanges, changes))
        messages.success(request, _("Saved."))
    return redirect("people")
