"""gunicorn names the address of a request that fails, and an invitation's is a secret."""

from typing import Any

from gunicorn import glogging

from skysite.logs import Formatter


class Logger(glogging.Logger):
    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        for handler in self.error_log.handlers:
            handler.setFormatter(Formatter(self.error_fmt, self.datefmt))
