"""The Celery app. Messages carry only job ids, so the broker needs no durability."""

import ssl
from urllib.parse import urlsplit

from celery import Celery
from django.conf import settings

app = Celery("skysite", include=["labeling.jobs.tasks"])
# The web server's threads and the sweep's thread find the app through this.
app.set_default()
app.conf.update(
    task_ignore_result=True,
    # The sweep sends a message again, so a request never waits for a broker that is down.
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={
            "global_keyprefix": settings.REDIS_PREFIX,
            "socket_connect_timeout": 1,
            "socket_timeout": 5,
        },
    )
    if urlsplit(settings.REDIS_URL).scheme == "rediss":
        # kombu defaults to CERT_NONE. Any ssl_* parameter in the URL replaces this dictionary,
        # and then redis-py's default applies, which also verifies the certificate and host name.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    app.conf.update(
        # The transport adds the file's path, whose characters a URL parser could misread.
        broker_url="sqlite://",
        broker_transport="skysite.broker:Transport",
    )
