import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skysite.checks import check_site

pytestmark = pytest.mark.once


@pytest.mark.parametrize(("missing_status", "expected_ids"), [(404, []), (403, ["skysite.E003"])])
def test_startup_check_requires_list_bucket(db, settings, missing_status, expected_ids):
    """Amazon S3 answers a HEAD for a missing object with 403 if the keys lack s3:ListBucket."""

    class Handler(BaseHTTPRequestHandler):
        def send_status(self):
            self.send_response({"PUT": 200, "DELETE": 204, "HEAD": missing_status}[self.command])
            self.send_header("Content-Length", "0")
            self.send_header("Connection", "close")
            self.end_headers()

        do_PUT = do_DELETE = do_HEAD = send_status  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        options = {"bucket_name": "sky", "access_key": "key", "secret_key": "secret"}
        options["endpoint_url"] = f"http://127.0.0.1:{server.server_port}"
        storage = {"BACKEND": "labeling.s3.BucketStorage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": storage}
        messages = check_site()
        server.shutdown()

    assert [message.id for message in messages] == expected_ids
    assert all("s3:ListBucket" in message.msg for message in messages)
