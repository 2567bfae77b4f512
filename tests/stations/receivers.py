"""Mail and webhook servers on 127.0.0.1 that record what they receive."""

import email.policy
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller


@contextmanager
def mail_server(port, replies=None, **options):
    """Yield the list of received messages. `replies` are the first responses to RCPT."""

    class Mailbox(list):
        async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
            if replies:
                return replies.pop(0)
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(mails := Mailbox(), hostname="127.0.0.1", port=port, **options)
    server.start()
    try:
        yield mails
    finally:
        server.stop()


@contextmanager
def webhook_receiver(port, statuses=None, ssl_context=None):
    """Yield the list of received (headers, body). `statuses` are the first responses."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses.pop(0) if statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        if ssl_context:
            server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield calls
        finally:
            server.shutdown()
