"""What a file of labels says, before it is matched with a project's images and classes."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from labeling.models import Annotation

SHA256 = re.compile("[0-9a-f]{64}")
MAX_AUTHOR = 200


class Name(NamedTuple):
    """How a file names an image. All but the path may be empty."""

    path: str
    sha256: str = ""
    source: str = ""
    captured_at: str = ""
    # The path is the one under which Label Studio stored an upload.
    mangled: bool = False


@dataclass(frozen=True, slots=True)
class Claim:
    # Its place in the file, such as "Line 7".
    where: str
    name: Name
    # The class, as the file spells it.
    label: str
    kind: Annotation.Kind = Annotation.Kind.LABEL
    origin: Annotation.Origin = Annotation.Origin.IMPORT
    author: str = ""
    # The suggestion that its author saw, and a prediction's own confidence.
    shown: str = ""
    confidence: float | None = None
    # Why it can't be taken.
    problem: str = ""


@dataclass
class Contents:
    claims: list[Claim] = field(default_factory=list)
    # For a table: its headings, and those of the two columns that were read.
    columns: list[str] = field(default_factory=list)
    path_column: str = ""
    label_column: str = ""


def name_of(path: str, sha256: object = "", source: object = "", captured_at: object = "") -> Name:
    digest = sha256 if isinstance(sha256, str) and SHA256.fullmatch(sha256) else ""
    return Name(path, digest, str(source or ""), str(captured_at or ""))


def author_of(text: object) -> str:
    return "".join(filter(str.isprintable, str(text or ""))).strip()[:MAX_AUTHOR]
