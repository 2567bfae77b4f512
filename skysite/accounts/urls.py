from django.contrib.auth import views as auth
from django.urls import include, path

from skysite.accounts import account_api, account_views, api, signing_in, views
from skysite.accounts.invitations import has_site_admin

urlpatterns = [
    path(
        "accounts/login/",
        auth.LoginView.as_view(extra_context={"has_site_admin": has_site_admin}),
        name="login",
    ),
    path("accounts/logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/password_change/", views.PasswordView.as_view(), name="password_change"),
    path("accounts/password_reset/", signing_in.AskForResetView.as_view(), name="password_reset"),
    path(
        "accounts/reset/<slug:uidb64>/<slug:token>/",
        signing_in.ResetView.as_view(),
        name="password_reset_confirm",
    ),
    path("accounts/me/", account_views.account, name="account"),
    path("accounts/tokens/<id:token_id>/revoke/", account_views.revoke, name="revoke-token"),
    path("people/", account_views.everyone, name="people"),
    path("people/<id:user_id>/", account_views.person, name="person"),
    path("accounts/join/<slug:token>/", views.join, name="join"),
    path(
        "projects/<project:slug>/",
        include(
            [
                path("members/", views.members, name="members"),
                path("members/<id:user_id>/", views.change_member, name="member"),
                path("invitations/<id:invitation_id>/", views.withdraw, name="invitation"),
            ]
        ),
    ),
]
api_in_project = [
    path("members/", api.MembersView.as_view(), name="members"),
    path("members/<id:user_id>/", api.MemberView.as_view(), name="member"),
    path("invitations/", api.InvitationsView.as_view(), name="invitations"),
    path("invitations/<id:invitation_id>/", api.InvitationView.as_view(), name="invitation"),
]
api_routes = [
    path("me/", account_api.AccountView.as_view(), name="account"),
    path("tokens/", account_api.TokensView.as_view(), name="tokens"),
    path("tokens/<id:token_id>/", account_api.OneTokenView.as_view(), name="token"),
    path("people/", account_api.PeopleView.as_view(), name="people"),
    path("people/<id:user_id>/", account_api.PersonView.as_view(), name="person"),
    path("people/<id:user_id>/reset-link/", account_api.ResetLinkView.as_view(), name="reset-link"),
]
