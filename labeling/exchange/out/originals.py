"""Failing a download whose zip would lack images."""

import time
from typing import NoReturn

from django.utils.translation import gettext as _

from labeling import files
from labeling.errors import RefusedError
from labeling.exchange.out.folders import iter_entries
from labeling.exchange.out.rows import Selection

# The check delays the response's first byte, so it must end well within a proxy's timeout.
CHECK_SECONDS = 5


class UnreadableOriginalError(RefusedError):
    status = 409


def fail_export(problem: str) -> NoReturn:
    """Raise UnreadableOriginalError for `problem`. As `Selection.complain`, this aborts the zip."""
    message = _(
        "An original can't be read: %(problem)s. Restore the file, or export with "
        "skip_unreadable=true to leave out such images."
    )
    raise UnreadableOriginalError(message % {"problem": problem.rstrip(".。")})


def check_originals(selection: Selection) -> None:
    """Raise UnreadableOriginalError for the first missing file found within CHECK_SECONDS."""
    deadline = time.monotonic() + CHECK_SECONDS
    for entry in iter_entries(selection):
        if not files.has_picture(selection.project, entry.image):
            fail_export(entry.image.path)
        if time.monotonic() > deadline:
            return
