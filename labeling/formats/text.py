"""Turning bytes into text."""

import charset_normalizer

# What spreadsheets and loggers save in. With every known encoding to choose from, a table's few
# accented letters are as likely to be read in the wrong one.
USUAL = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030", "cp932", "cp1251"]


def decoded(content: bytes, encodings: list[str] = USUAL, expected: str = "") -> str:
    """Of the readings that fit, the first with the most of the `expected` letters."""
    letters = {each for each in set(expected) if not each.isascii()}
    readings = map(str, charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1))
    return max(readings, key=lambda text: len(letters & set(text)), default="")
