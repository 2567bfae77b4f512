"""Reading settings from the environment, with errors that name the variable and its remedy."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


class Environment(environ.Env):
    """An empty variable counts as not set, which is how a compose file passes one on."""

    def __init__(self) -> None:
        super().__init__()
        self.asked: set[str] = set()

    def get_value(
        self, var: str, cast: Any = None, default: Any = environ.Env.NOTSET, **more: Any
    ) -> Any:
        self.asked.add(var)
        if not (text := self.ENVIRON.get(var, "").strip()):
            return default
        if cast is bool and text.lower() not in (
            *self.BOOLEAN_TRUE_STRINGS,
            "false",
            "no",
            "off",
            "0",
        ):
            raise ImproperlyConfigured(f"{var} is “{text}”. Set it to true or false.")
        try:
            return self.parse_value(text, cast)
        except ValueError as error:
            raise ImproperlyConfigured(f"{var} is “{text}”. Set it to a number.") from error

    def choice(self, var: str, usual: str, *others: str) -> str:
        text: str = self.str(var, usual).upper()
        if text not in (usual, *others):
            raise ImproperlyConfigured(
                f"{var} is “{text}”. Set it to {', '.join(others)} or {usual}."
            )
        return text

    def address(self, var: str, example: str, *schemes: str) -> str:
        """The value isn't repeated in the error, since it may hold a password."""
        text: str = self.str(var, "")
        try:
            parts = urlsplit(text)
            sound = parts.scheme in schemes and parts.port != 0 and (parts.netloc or parts.path)
        except ValueError:
            sound = False
        if text and not sound:
            raise ImproperlyConfigured(
                f"{var} can't be read. Write it like {example}, with any #, / or @ in a password "
                "percent-encoded."
            )
        return text
