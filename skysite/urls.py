from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView
from django.views.i18n import set_language
from drf_spectacular.views import SpectacularJSONAPIView

from inference import urls as inference
from skysite.accounts import urls as accounts
from skysite.health import healthz
from skysite.operations import urls as operations
from training import urls as training

api: list[URLPattern | URLResolver] = [
    path("", include("labeling.api.urls")),
    path("projects/<project:slug>/", include(accounts.api_in_project)),
    path("projects/<project:slug>/", include(inference.api_in_project)),
    path("projects/<project:slug>/", include(training.api_in_project)),
    path("", include(training.api)),
    path("", include(accounts.api_routes)),
    path("", include(operations.api_routes)),
    path("docs/", TemplateView.as_view(template_name="api_docs.html"), name="docs"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
]
urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("healthz", healthz, name="healthz"),
    path("language/", set_language, name="set-language"),
    path("", include("labeling.urls")),
    path("projects/<project:slug>/", include(inference.in_project)),
    path("projects/<project:slug>/", include(training.in_project)),
    path("", include(accounts)),
    path("", include(operations)),
]
handler404 = "labeling.api.errors.not_found"
handler400 = "labeling.api.errors.bad_request"
handler500 = "labeling.api.errors.server_error"
