"""The log's format, which leaves out secrets wherever a message or a traceback has them."""

import logging
import os
import re

SECRETS = re.compile(
    r"(?<=/accounts/join/)[\w-]+|(?<=/accounts/reset/)[\w/-]+|(?<=Bearer )\S+"
    r"|\b(?:sky|cam|whsec)_[\w+/=-]{20,}|(?<=://)[^/\s@]*:[^/\s]*(?=@)"
)
SECRET_VARIABLES = re.compile("PASSWORD|SECRET|TOKEN")
SHORTEST = 8


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if SECRET_VARIABLES.search(name) and len(value) >= SHORTEST:
            text = text.replace(value, "[hidden]")
    return SECRETS.sub("[hidden]", text)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))
