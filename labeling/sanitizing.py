"""Removing the characters that an output format forbids, when text is written in that format."""

import re

# XML 1.0, section 2.2: the complement of the Char production. No escape can represent these.
XML_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Control characters, Unicode's line and paragraph separators, and surrogates.
MAIL_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def sanitize_xml(text: str) -> str:
    """Return `text` with U+FFFD for each character that XML forbids.

    Markup is not escaped, so `text` may be a whole document.
    """
    return XML_FORBIDDEN.sub("\ufffd", text)


def sanitize_mail_line(text: str) -> str:
    """Return `text` as one line that is valid in a mail header or body.

    The `email` package would decode "=?" as an RFC 2047 encoded word, which can hold a line break.
    """
    return MAIL_FORBIDDEN.sub(" ", text).replace("=?", "= ?")
