"""Finding the image that a name means. Where it could mean several, none is chosen."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from labeling.exchange.claims import Name
from labeling.ingest.arrivals import FRAGMENT

Parts = tuple[str, ...]
# One image, or all the frames of one clip.
Target = tuple[int, ...]
EXTENSIONS = re.compile(
    r"(\.(jpe?g|png|tiff?|webp|avif|bmp|gif|mpo|hei[cf]|fi?ts?|bz2|gz|fz|mp4|mkv|avi|h5|hdf|nc|vol))+$"
)
UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")


class Known(NamedTuple):
    """An image, under one of its paths."""

    id: int
    path: str
    sha256: str
    source: str | None
    captured_at: str
    # The folder that the path is relative to, where that is known.
    base: str = ""


@dataclass(frozen=True, slots=True)
class Match:
    # It is found only if there is exactly one, and no rival.
    targets: Sequence[Target] = ()
    # How loosely it fits: the spelling's place in SPELLINGS, then the place of the way.
    looseness: tuple[int, int] = (0, 0)
    # The path that it fits. An image may have several.
    via: str = ""
    # Another name that fits the same image as well, or better.
    rival: str = ""


def _written(path: str) -> Parts:
    # A Mac spells accents in file names otherwise than a spreadsheet does.
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return tuple(part for part in path.split("/") if part not in ("", "."))


def _any_case(path: str) -> Parts:
    return _written(path.strip().casefold())


def _stem(path: str) -> Parts:
    return _written(EXTENSIONS.sub("", path.strip().casefold()))


def _number(path: str) -> Parts:
    """A spreadsheet turns 007 into 7."""
    return tuple(str(int(p)) if p.isdecimal() and len(p) < 20 else p for p in _stem(path))


def _uploaded(path: str) -> Parts:
    """As Django, and so Label Studio, names an upload."""
    name = "".join(_written(path)[-1:]).strip().replace(" ", "_")
    return (re.sub(r"[^-\w.]", "", name),)


SPELLINGS = (_written, _any_case, _stem, _number)
# A hash, the whole path, or its end: other names for the same image are no reason for doubt.
SURE = (0, 1)


def match(names: Iterable[Name], known: Sequence[Known]) -> dict[Name, Match]:
    matches = dict.fromkeys(names, Match())
    by_id = {each.id: each for each in known}
    hashed: dict[str, dict[Target, None]] = {name.sha256: {} for name in matches if name.sha256}
    paths = {(each.id, each.path) for each in known if each.sha256 in hashed}
    for each in known:
        if each.sha256 in hashed:
            hashed[each.sha256][each.id,] = None
    for name in matches:
        if name.sha256:
            targets = _narrowed(name, list(hashed[name.sha256]), by_id)
            matches[name] = Match([t for t in targets if (t[0], name.path) in paths] or targets)
    for rank, spelling in enumerate((*SPELLINGS, _uploaded)):
        waiting = {
            name: spelling(_without_prefix(name.path) if spelling is _uploaded else name.path)
            for name, found in matches.items()
            if not (found.targets or name.sha256) and (name.mangled or spelling is not _uploaded)
        }
        index = _Index(known, spelling, {parts[-1] for parts in waiting.values() if parts})
        for name, parts in waiting.items():
            way, fitting = index.find(parts)
            left = _narrowed(name, list(fitting), by_id)
            matches[name] = Match(left, (rank, way), fitting[left[0]] if left else "")
    return _with_rivals(matches)


def _without_prefix(path: str) -> str:
    return UPLOAD_PREFIX.sub("", path.rpartition("/")[2])


class _Index:
    def __init__(
        self, known: Sequence[Known], spelling: Callable[[str], Parts], wanted: set[str]
    ) -> None:
        self._whole: dict[Parts, dict[Target, str]] = defaultdict(dict)
        self._ends: dict[Parts, dict[Target, str]] = defaultdict(dict)
        for each, path, target in _files(known) if wanted else ():
            if (parts := spelling(path)) and parts[-1] in wanted:
                self._whole[parts][target] = path
                longer = spelling(f"{each.base}/{path}") if each.base else parts
                for start in range(len(longer)):
                    self._ends[longer[start:]][target] = path

    def find(self, parts: Parts) -> tuple[int, dict[Target, str]]:
        """The name is a whole path, or the end of one, or starts from further up."""
        further_up = (self._whole.get(parts[start:]) for start in range(1, len(parts)))
        ways = self._whole.get(parts), self._ends.get(parts), next(filter(None, further_up), None)
        return next(((way, found) for way, found in enumerate(ways) if found), (0, {}))


def _files(known: Sequence[Known]) -> Iterator[tuple[Known, str, Target]]:
    frames: dict[tuple[str, str | None], list[Known]] = defaultdict(list)
    for each in known:
        yield each, each.path, (each.id,)
        if "#" in each.path and (fragment := FRAGMENT.search(each.path)):
            frames[each.path[: fragment.start()], each.source].append(each)
    for (path, _source), some in frames.items():
        yield some[0], path, tuple(each.id for each in some)


def _narrowed(name: Name, targets: list[Target], by_id: dict[int, Known]) -> list[Target]:
    for field in ("source", "captured_at"):
        if len(targets) > 1 and (value := getattr(name, field)):
            targets = [t for t in targets if getattr(by_id[t[0]], field) == value] or targets
    return targets


def _with_rivals(matches: dict[Name, Match]) -> dict[Name, Match]:
    """With only sky.jpg here, a row for sky.png is about it unless another row has its name."""
    suitors: dict[tuple[Target, str], list[Name]] = defaultdict(list)
    for name, found in matches.items():
        if len(found.targets) == 1:
            suitors[found.targets[0], found.via].append(name)
    for names in suitors.values():
        names.sort(key=lambda name: matches[name].looseness)
        for name in names if len(names) > 1 else ():
            found, rival = matches[name], next((n for n in names if n.path != name.path), None)
            if rival and SURE < found.looseness >= matches[rival].looseness:
                matches[name] = replace(found, rival=rival.path)
    return matches
