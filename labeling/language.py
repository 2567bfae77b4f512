"""Texts that are stored in both of the site's languages."""

from django.utils.translation import get_language


def in_current_language(english: str, chinese: str) -> str:
    return chinese if chinese and (get_language() or "").startswith("zh") else english


def current_language() -> str:
    """Commands have none."""
    return get_language() or "en"
