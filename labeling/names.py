"""Names that people type for projects, classes and sources."""

import unicodedata

from django.utils.translation import gettext as _

from labeling.errors import RefusedError


def clean_name(name: str, *, longest: int) -> str:
    name = name.strip()
    if not 0 < len(name) <= longest or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        message = _("%(name)r won't do as a name: use 1 to %(n)s characters on one line.")
        raise RefusedError(message % {"name": name[: longest + 1], "n": longest})
    return name


def fold(name: str) -> str:
    """The form in which two spellings of a name are the same."""
    return unicodedata.normalize("NFKC", name).strip().casefold()
