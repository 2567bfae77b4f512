"""Classifying the errors of mail and webhook deliveries."""

import smtplib
import ssl
from dataclasses import dataclass
from http import HTTPStatus

# RFC 9110, section 15.5, RFC 8470 and RFC 6585: the client may repeat these requests.
TRANSIENT_CLIENT_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_EARLY,
    HTTPStatus.TOO_MANY_REQUESTS,
}
PERMANENT_SERVER_STATUSES = {HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED}


class WebhookStatusError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


@dataclass(frozen=True)
class Failure:
    # Never the exception's message, which can repeat a URL that contains a secret.
    summary: str
    is_permanent: bool


def classify_failure(error: BaseException) -> Failure:
    """Return a summary of `error`, and whether a retry would fail in the same way."""
    match error:
        case WebhookStatusError(status=status):
            is_client_error = status < 500 and status not in TRANSIENT_CLIENT_STATUSES
            return Failure(str(error), is_client_error or status in PERMANENT_SERVER_STATUSES)
        case smtplib.SMTPRecipientsRefused():
            return _classify_smtp_code(min(code for code, _text in error.recipients.values()))
        case smtplib.SMTPResponseException():
            return _classify_smtp_code(error.smtp_code)
        case ssl.SSLError():
            # A certificate error is also a ValueError, but ends when the certificate is renewed.
            return Failure(type(error).__name__, is_permanent=False)
    permanent_types = ValueError | smtplib.SMTPNotSupportedError
    return Failure(type(error).__name__, isinstance(error, permanent_types))


def _classify_smtp_code(code: int) -> Failure:
    """RFC 5321, section 4.2.1: 4yz replies are transient, and 5yz replies are permanent."""
    return Failure(f"SMTP {code}", is_permanent=code >= 500)
