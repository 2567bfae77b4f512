"""The built-in class schemes: one TOML file each, named for its key."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.language import in_current_language


@dataclass(frozen=True)
class SchemeClass:
    key: str
    name: str
    name_zh: str = ""
    abbreviation: str = ""
    definition: str = ""
    definition_zh: str = ""
    lookalikes: str = ""
    lookalikes_zh: str = ""
    rain_from: float | None = None


@dataclass(frozen=True)
class Scheme:
    key: str
    name: str
    name_zh: str
    origin: str
    classes: list[SchemeClass]

    @property
    def title(self) -> str:
        return in_current_language(self.name, self.name_zh)

    @property
    def class_titles(self) -> list[str]:
        return [in_current_language(each.name, each.name_zh) for each in self.classes]


def keys() -> list[str]:
    names = (file.name for file in resources.files(__name__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def every() -> list[Scheme]:
    return [_load(key) for key in keys()]


def get(key: str) -> Scheme:
    if key not in keys():
        message = _("There is no scheme “%(key)s”. The schemes are: %(keys)s.")
        raise RefusedError(message % {"key": key, "keys": ", ".join(keys())})
    return _load(key)


@cache
def _load(key: str) -> Scheme:
    table = tomllib.loads((resources.files(__name__) / f"{key}.toml").read_text(encoding="utf-8"))
    classes = [_read_class(**fields) for fields in table.pop("classes")]
    return Scheme(key=key, classes=classes, **table)


def _read_class(as_in: str = "", **fields: Any) -> SchemeClass:
    """With `as_in`, a class takes its texts from the class with its key in that scheme."""
    if not as_in:
        return SchemeClass(**fields)
    return replace(next(c for c in _load(as_in).classes if c.key == fields["key"]), **fields)
