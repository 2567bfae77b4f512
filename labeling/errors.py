"""Errors whose words are for people."""

from collections.abc import Sequence


class RefusedError(Exception):
    """The message names the cause, in words for the person who asked."""

    # The HTTP status with which the API answers.
    status = 400


class StoreError(RefusedError):
    """The fault is the server's, so the same request may succeed later."""

    status = 503


class UndecidedError(RefusedError):
    """A file can be read in more than one way, and the person must set `option` to say which."""

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, list(choices)


class RemediableError(Exception):
    """Background work failed, and a person can remedy it. `text` is marked for translation."""

    def __init__(self, text: str, **values: object) -> None:
        self.text = text
        self.values = {name: str(value) for name, value in values.items()}
        super().__init__(text % self.values)
