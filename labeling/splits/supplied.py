"""A split that the user supplies, by the names of directories or in a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.errors import RefusedError
from labeling.exchange.claims import Name
from labeling.exchange.matching import Known, match
from labeling.ingest.arrivals import ARCHIVE_SUFFIX, FRAGMENT
from labeling.models import Side

SIDES_BY_NAME = {
    **dict.fromkeys(("train", "training", "val", "valid", "validation"), Side.TRAIN),
    **dict.fromkeys(("test", "testing"), Side.TEST),
}
AUTO = "auto"

# A side for each file name, as the table spells it.
type SplitTable = dict[str, str]


class FileName(NamedTuple):
    path: str
    # See `Arrival.root_name`.
    root_name: str = ""


class SplitMethod(models.TextChoices):
    RANDOM = "random", gettext_lazy("random")
    FOLDERS = "folders", gettext_lazy("the train and test directories")
    TABLE = "table", gettext_lazy("the supplied table")


# What the `split` option takes. A table is given as a file.
SPLIT_CHOICES = (AUTO, SplitMethod.RANDOM.value, SplitMethod.FOLDERS.value)


@dataclass(frozen=True)
class SplitRule:
    """Decides which side, if any, is supplied for each file of an import."""

    method: str = SplitMethod.RANDOM
    # For a table: the side of each path that it lists, and how many of its rows name no file.
    sides: dict[str, str] = field(default_factory=dict)
    unmatched_row_count: int = 0
    # `auto` found a train or a test directory without the other, and so splits at random.
    ignores_directory: bool = False

    @property
    def is_supplied(self) -> bool:
        return self.method != SplitMethod.RANDOM

    def get_side(self, path: str, root_name: str = "") -> str:
        """Return the side that is supplied for a file, or "" if it is to be drawn."""
        if self.method == SplitMethod.FOLDERS:
            directory = find_split_directory(path, root_name)
            return directory.side if directory else ""
        return self.sides.get(_join_path(root_name, FRAGMENT.sub("", path)), "")

    def to_json(self) -> dict[str, Any]:
        return {"method": self.method, "sides": self.sides, "unmatched": self.unmatched_row_count}

    @classmethod
    def from_json(cls, data: dict[str, Any] | None) -> Self:
        """Return the rule that `to_json` stored, or the default rule if `data` is None."""
        return cls(data["method"], data["sides"], data["unmatched"]) if data else cls()


class SplitDirectory(NamedTuple):
    # The path of the directory that holds it: "" at the top level, and None for the root itself.
    parent: str | None
    side: str


def find_split_directory(path: str, root_name: str = "") -> SplitDirectory | None:
    """Return the outermost directory of `path` that is named for a side, or else its root."""
    directories = path.replace("\\", "/").split("/")[:-1]
    for index, name in enumerate(directories):
        if side := SIDES_BY_NAME.get(name.lower()):
            return SplitDirectory("/".join(directories[:index]), side)
    side = SIDES_BY_NAME.get(root_name.lower())
    return SplitDirectory(None, side) if side else None


def resolve_split(
    choice: str,
    table: SplitTable | None,
    files: Sequence[FileName],
    *,
    accept_one_side: bool,
    siblings: Sequence[str] = (),
) -> SplitRule:
    """Return the rule for an import of `files`, from one of SPLIT_CHOICES or from a table.

    `auto` keeps a train and a test directory that lie side by side. With `accept_one_side`, one
    of them at the top level is enough, because the other arrives in another request or import.
    `siblings` are the names of directories and archives that lie beside the import's own.
    """
    if table is not None:
        if choice != AUTO:
            raise RefusedError(
                _("Give either a split table or split=%(value)s.") % {"value": choice}
            )
        return _match_table(table, files)
    found = {each for file in files if (each := find_split_directory(file.path, file.root_name))}
    if choice == SplitMethod.FOLDERS and not (found or accept_one_side):
        raise RefusedError(
            _("No file lies in a directory named train or test. Choose another split.")
        )
    if choice != AUTO:
        return SplitRule(choice)
    if any(each.parent is None for each in found):
        names = (ARCHIVE_SUFFIX.sub("", name) for name in siblings)
        found.update(filter(None, (find_split_directory("", name) for name in names)))
    has_pair = len({each.parent for each in found}) < len(found)
    has_top_level = any(not each.parent for each in found)
    if has_pair or (accept_one_side and has_top_level):
        return SplitRule(SplitMethod.FOLDERS)
    return SplitRule(ignores_directory=has_top_level)


def _match_table(table: SplitTable, files: Sequence[FileName]) -> SplitRule:
    known = [
        Known(index, each.path, "", None, "", each.root_name) for index, each in enumerate(files)
    ]
    matches = match(map(Name, table), known)
    sides, unmatched_row_count = dict[str, str](), 0
    for name, side in table.items():
        found = matches[Name(name)]
        keys = [
            _join_path(files[i].root_name, files[i].path) for each in found.targets for i in each
        ]
        if len(set(keys)) > 1:
            message = _(
                "The split table's “%(name)s” could be “%(first)s” or “%(second)s”. "
                "Give its whole path."
            )
            raise RefusedError(message % {"name": name, "first": keys[0], "second": keys[-1]})
        if not keys or found.rival:
            unmatched_row_count += 1
        elif sides.setdefault(keys[0], side) != side:
            message = _("The split table puts “%(name)s” on both sides.")
            raise RefusedError(message % {"name": name})
    return SplitRule(SplitMethod.TABLE, sides, unmatched_row_count)


def _join_path(root_name: str, path: str) -> str:
    return f"{root_name}/{path}" if root_name else path
