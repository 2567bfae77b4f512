from django.conf import settings
from django.http import HttpRequest


def whole_link(request: HttpRequest, path: str) -> str:
    """For someone else to open, who may not reach the site by the name that this request used."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
