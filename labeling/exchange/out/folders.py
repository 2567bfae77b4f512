"""A zip of class folders by split, which torchvision's ImageFolder loads."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from django.db.models import F
from django.utils.translation import gettext as _

from labeling import files
from labeling.exchange.cells import csv_text
from labeling.exchange.out import card
from labeling.exchange.out.rows import Selection
from labeling.exchange.out.zips import Zip, safe_name
from labeling.formats.errors import FormatError
from labeling.formats.portable import portable
from labeling.ingest import manifests
from labeling.ingest.pipeline import THREADS
from labeling.ingest.reasons import reason_for
from labeling.models import Image, Project, Verdict

CHUNK = 500


@dataclass(frozen=True)
class Entry:
    image: Image
    label: str
    basis: str
    split: str


class Folders:
    """Writes pictures into a zip, and then their manifest, their hashes and the data card."""

    def __init__(self, archive: Zip, project: Project, *, described: bool) -> None:
        self._archive, self._project, self._described = archive, project, described
        self._manifest, self._hashes = archive.spool(), archive.spool()
        self._manifest.write(("\ufeff" + csv_text([manifests.COLUMNS])).encode())
        self._sources = dict(project.sources.values_list("pk", "name"))
        self._folders = _folder_names(project)
        self._counts, self._missing = card.Counts(), 0

    def _name_of(self, entry: Entry) -> str:
        """Without its extension."""
        name = entry.image.path.replace("\\", "/").rpartition("/")[2]
        stem = name if "#" in name else name.rpartition(".")[0] or name
        return f"{entry.split}/{self._folders[entry.label]}/{entry.image.pk}-{safe_name(stem)}"

    def pictures(
        self,
        entries: Iterable[Entry],
        advance: Callable[[int], object],
        complain: Callable[[str], object],
    ) -> Iterator[bytes]:
        waiting = iter(entries)
        with ThreadPoolExecutor(THREADS) as pool:
            while some := list(islice(waiting, 2 * THREADS)):
                for entry, result in zip(some, pool.map(self._read, some), strict=True):
                    if isinstance(result, Exception):
                        self._missing += 1
                        self._list(entry, "", "", reason_for(result))
                        complain(f"{entry.image.path}: {reason_for(result)}")
                        continue
                    content, extension, digest = result
                    name = f"{self._name_of(entry)}.{extension}"
                    self._list(entry, name, digest, "")
                    yield from self._archive.add(name, content, packed=False)
                advance(len(some))

    def papers(self, notes: Sequence[str]) -> Iterator[bytes]:
        notes = [
            *notes,
            _(
                "Each split is a folder that torchvision's ImageFolder loads. It numbers the "
                "classes that it finds, so where a split lacks one, go by the names. "
                "manifest.csv has each image's exact path, and sha256.txt each file's hash. "
                "A picture that a loader would misread has been saved upright, as JPEG or PNG."
            ),
        ]
        if self._missing:
            notes.insert(
                0,
                _(
                    "Images whose files couldn't be read, and are missing: %(n)s. manifest.csv "
                    "says why."
                )
                % {"n": self._missing},
            )
        yield from self._archive.add(manifests.NAME, self._manifest)
        yield from self._archive.add("sha256.txt", self._hashes)
        yield from self._archive.add(
            "README.md", card.text(self._project, self._counts, notes).encode()
        )

    def _read(self, entry: Entry) -> tuple[bytes, str, str] | Exception:
        try:
            with files.open_picture(self._project, entry.image) as file:
                content, extension = portable(
                    file.read(), entry.image.browser_type, described=self._described
                )
        except (OSError, FormatError) as error:
            return error
        return content, extension, hashlib.sha256(content).hexdigest()

    def _list(self, entry: Entry, name: str, digest: str, problem: str) -> None:
        image, source = entry.image, self._sources.get(entry.image.source_id or 0)
        time = image.captured_at and image.captured_at.isoformat()
        row = (
            name,
            image.path,
            entry.label,
            entry.basis,
            entry.split,
            image.group_id,
            source,
            time,
        )
        self._manifest.write(
            csv_text([(*row, image.width, image.height, image.sha256, digest, problem)]).encode()
        )
        if name:
            self._hashes.write(f"{digest}  {name}\n".encode())
            self._counts.add(entry.label, entry.split, entry.basis, source)


def _folder_names(project: Project) -> dict[str, str]:
    names = {each: safe_name(each.key) for each in project.classes.all()}
    uses = Counter(name.casefold() for name in names.values())
    return {
        each.key: name if uses[name.casefold()] == 1 else f"{name}~{each.pk}"
        for each, name in names.items()
    }


def write(selection: Selection) -> Iterator[bytes]:
    with Zip() as archive:
        folders = Folders(archive, selection.project, described=selection.keep_metadata)
        yield from folders.pictures(iter_entries(selection), selection.advance, selection.complain)
        auto = _(
            "Model-labelled images lie apart, under auto/, so that nothing trains or tests on "
            "them unawares."
        )
        yield from folders.papers([*card.scope(selection), auto])
        yield from archive.end()


def iter_entries(selection: Selection) -> Iterator[Entry]:
    labelled = selection.images.filter(verdict__isnull=False).order_by("pk")
    rows, last = labelled.annotate(key=F("verdict__label__key"), basis=F("verdict__basis")), 0
    while chunk := list(rows.filter(pk__gt=last)[:CHUNK]):
        for image in chunk:
            split = "auto" if image.basis == Verdict.Basis.AUTO else image.side
            yield Entry(image, image.key, image.basis, split)
        last = chunk[-1].pk
