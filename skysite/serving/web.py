"""The embedded web server."""

import ipaddress
import socket
from typing import Any

import psutil
import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from labeling.errors import RefusedError

THREADS = 8
MAX_REQUEST_BYTES = 4 * 1024**3
EVERY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> tuple[Any, str]:
    """The server, bound but not yet answering, and the address to give people."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise RefusedError(
            f"Can't listen on {host} port {port} ({error}). Choose another with --host or --port."
        ) from error
    names = _own_names() if host in EVERY_ADDRESS else [_in_url(host)]
    settings.ALLOWED_HOSTS += names
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        # A browser keeps up to six connections open, and waitress counts the idle ones too.
        connection_limit=400,
        url_scheme="https" if settings.HTTPS else "http",
        clear_untrusted_proxy_headers=not settings.BEHIND_PROXY,
        ident="",
    )
    return server, f"http://{names[0]}:{listener.getsockname()[1]}"


def _own_names() -> list[str]:
    addresses = [
        each.address.partition("%")[0]
        for interface in psutil.net_if_addrs().values()
        for each in interface
        if each.family in (socket.AF_INET, socket.AF_INET6)
    ]
    addresses.sort(key=lambda address: (ipaddress.ip_address(address).is_loopback, ":" in address))
    return [*map(_in_url, addresses), socket.gethostname(), f"{socket.gethostname()}.local"]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
