"""Importing labels from a file, or from the names of the images' folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from labeling.classes import ClassFinder, spellings
from labeling.errors import UndecidedError
from labeling.exchange.attaching import BATCH, Effect, Ledger, attach, foresee
from labeling.exchange.claims import Claim, Contents, Name
from labeling.exchange.label_files import check_size, read_labels
from labeling.exchange.matching import Known, Match, match
from labeling.imports import reports
from labeling.imports.options import ImageOptions, LabelOptions
from labeling.imports.turns import Turn
from labeling.ingest import manifests
from labeling.ingest.arrivals import Arrival, Outcome, Status
from labeling.models import Annotation, Import, LabelClass, OtherPath

Kind, Origin = Annotation.Kind, Annotation.Origin
# Where our own zips keep automatic verdicts.
MODEL_LABELLED = re.compile(r"(^|/)auto/[^/]+/\d+-[^/]*$")
MOST_UNKNOWN = 100
MOST_CANDIDATES = 3


class Classes:
    """The project's classes, and what the person said of other names."""

    def __init__(self, finder: ClassFinder, decided: dict[str, str]) -> None:
        self.finder, self._decided = finder, {name.casefold(): to for name, to in decided.items()}
        self._found: dict[str, LabelClass | None] = {}
        self.to_add = [name for name, to in decided.items() if to == name and not finder.get(name)]
        for meaning in set(decided.values()) - {"", *self.to_add}:
            finder.find(meaning)

    def get(self, name: str) -> LabelClass | None:
        if name not in self._found:
            self._found[name] = self.finder.get(self._decided.get(name.casefold(), name))
        return self._found[name]

    def unknown(self, claims: Sequence[Claim]) -> Counter[str]:
        names = Counter(each.label for each in claims if each.label and not each.problem)
        return Counter({name: n for name, n in names.items() if not self.finder.get(name)})

    def require_decided(self, claims: Sequence[Claim]) -> None:
        """A prediction of an unknown class is just left out."""
        votes = [each for each in claims if each.origin != Origin.PREDICTION]
        if names := [name for name in self.unknown(votes) if name.casefold() not in self._decided]:
            message = _(
                "These names aren't classes of the project: %(names)s. Its classes are: %(keys)s. "
                "Say what each name means."
            )
            keys = ", ".join(each.key for each in self.finder.in_use())
            listed = ", ".join(f"“{name}”" for name in names[:10]) + (", …" if names[10:] else "")
            raise UndecidedError(message % {"names": listed, "keys": keys}, "classes")


def label_file(file: Arrival) -> Arrival:
    """Of a zip that Skysite exported, only the manifest is needed."""
    with file.open() as opened:
        file = replace(file, file=manifests.manifest_in(opened) or file.file)
    check_size(file.size)
    return file


def read(
    content: bytes, classes: Classes, options: LabelOptions, known: Sequence[Known] = ()
) -> Contents:
    names = [*chain.from_iterable(map(spellings, classes.finder.classes)), *options.classes]
    expected = "".join([*names, *(each.path for each in known if not each.path.isascii())])
    return read_labels(
        content, classes.get, options.path_column, options.label_column, expected, options.as_labels
    )


def carry_out(turn: Turn) -> None:
    item, options = turn.item, LabelOptions(**turn.item.options)
    classes, known = Classes(ClassFinder(turn.project), options.classes), _known(item, options)
    contents, found = _read_and_match(
        turn.content() if item.file else None, classes, options, known
    )
    claims = contents.claims
    turn.start_over(len(claims), _preview(contents, classes))
    if item.applies and item.file:
        classes.require_decided(claims)
    ledger, paths = Ledger(classes.finder), {each.id: each.path for each in reversed(known)}

    def effects_of(annotations: list[Annotation]) -> list[Effect]:
        return attach(turn.project, annotations) if item.applies else foresee(ledger, annotations)

    pairs = list(zip(claims, found, strict=True))
    for start in range(0, len(pairs), BATCH):
        turn.report(_outcomes(item, pairs[start : start + BATCH], classes, paths, effects_of))


def find_file_labels(
    files: Sequence[Known], table: Arrival | None, options: LabelOptions, finder: ClassFinder
) -> dict[int, str]:
    """Return the class key, by id, of each file that `table` or its directory gives one label.

    Raises UndecidedError for a name that is no class.
    """
    classes, content = Classes(finder, options.classes), None
    if table:
        with label_file(table).open() as file:
            content = file.read()
    contents, matches = _read_and_match(content, classes, options, files)
    classes.require_decided(contents.claims)
    keys_by_id: dict[int, set[str]] = defaultdict(set)
    for claim, found in zip(contents.claims, matches, strict=True):
        is_label = claim.kind == Kind.LABEL and claim.origin != Origin.PREDICTION
        is_matched = len(found.targets) == 1 and not (found.rival or claim.problem)
        if is_label and is_matched and (label := classes.get(claim.label)):
            for pk in found.targets[0] if (label := finder.final(label)).in_use else ():
                keys_by_id[pk].add(label.key)
    return {pk: keys.pop() for pk, keys in sorted(keys_by_id.items()) if len(keys) == 1}


def _read_and_match(
    content: bytes | None, classes: Classes, options: LabelOptions, known: Sequence[Known]
) -> tuple[Contents, list[Match]]:
    """Return the claims of a file or, with no `content`, of the directories, and their matches."""
    if content is None:
        pairs = list(_by_folder(known, classes))
        return Contents([claim for claim, _match in pairs]), [found for _claim, found in pairs]
    contents = read(content, classes, options, known)
    matches = match({each.name for each in contents.claims}, known)
    return contents, [matches[each.name] for each in contents.claims]


def _known(item: Import, options: LabelOptions) -> list[Known]:
    images = item.project.images.filter(**({"source": item.source} if item.source else {}))
    rows = images.order_by("pk").values_list("pk", "path", "sha256", "source__name", "captured_at")
    by_id = {
        pk: Known(pk, path, sha256, source, time.isoformat() if time else "")
        for pk, path, sha256, source, time in rows.iterator()
    }
    if among := item.project.imports.filter(pk=options.among or 0).first():
        base = _base(ImageOptions(**among.options))
        lines = (each for each in reports.lines(among) if each.image_id in by_id)
        return [
            by_id[each.image_id or 0]._replace(path=each.path, base=base(each.path))
            for each in lines
        ]
    others = OtherPath.objects.filter(image__in=images).values_list("image", "path")
    return [*by_id.values(), *(by_id[pk]._replace(path=path) for pk, path in others if pk in by_id)]


def _base(options: ImageOptions) -> Callable[[str], str]:
    """The folder that a path of that import was relative to."""
    places = [Path(each) for each in options.places or filter(None, [options.folder])]
    folders = list(dict.fromkeys(each if each.is_dir() else each.parent for each in places))

    def of(path: str) -> str:
        fitting = [each for each in folders if len(folders) == 1 or (each / path).exists()]
        return fitting[0].as_posix() if len(fitting) == 1 else ""

    return of


def _by_folder(known: Sequence[Known], classes: Classes) -> Iterator[tuple[Claim, Match]]:
    """The innermost folder that is named for a class, or else the innermost."""
    for each in known:
        folders = each.path.split("/")[-2::-1] or [each.base.rpartition("/")[2]]
        label = next(filter(classes.get, folders), folders[0])
        problem = "" if label else _("It lies in no folder.")
        if MODEL_LABELLED.search(each.path):
            problem = _("A model gave this label, and no person.")
        yield Claim("", Name(each.path), label, problem=problem), Match([(each.id,)])


def _preview(contents: Contents, classes: Classes) -> dict[str, Any]:
    taken = [each for each in contents.claims if not each.problem]
    votes = [each for each in taken if each.origin != Origin.PREDICTION]
    return {
        "columns": contents.columns,
        "path_column": contents.path_column,
        "label_column": contents.label_column,
        "unknown": classes.unknown(taken).most_common(MOST_UNKNOWN),
        "classes": Counter(c.key for each in votes if (c := classes.get(each.label))).most_common(),
        "authors": Counter(each.author for each in votes if each.author).most_common(MOST_UNKNOWN),
        "skips": sum(each.kind == Kind.SKIP for each in votes),
        "predictions": len(taken) - len(votes),
    }


def _outcomes(
    item: Import,
    pairs: list[tuple[Claim, Match]],
    classes: Classes,
    paths: dict[int, str],
    effects_of: Callable[[list[Annotation]], list[Effect]],
) -> list[Outcome]:
    obstacles = [_obstacle(claim, found, classes, paths) for claim, found in pairs]
    annotations = [
        _annotation(item, claim, pk, classes)
        for (claim, found), obstacle in zip(pairs, obstacles, strict=True)
        if not obstacle
        for pk in found.targets[0]
    ]
    effects, outcomes, words = iter(effects_of(annotations)), [], effect_words()
    for (claim, found), obstacle in zip(pairs, obstacles, strict=True):
        if obstacle:
            (status, reason), pk = obstacle, None
        else:
            status, note = words[
                min((next(effects) for _pk in found.targets[0]), key=list(words).index)
            ]
            reason, pk = (
                " · ".join(filter(None, (_what(claim), claim.author, note))),
                found.targets[0][0],
            )
        outcomes.append(
            Outcome(
                claim.name.path, status, pk, f"{claim.where}: {reason}" if claim.where else reason
            )
        )
    return outcomes


def effect_words() -> dict[Effect, tuple[Status, str]]:
    """The most notable first."""
    return {
        Effect.DISPUTED: (
            Status.DISPUTED,
            _("It differs from another label, so a reviewer decides."),
        ),
        Effect.OVERRULED: (Status.SKIPPED, _("A reviewer's other verdict stands.")),
        Effect.NEW: (Status.ADDED, ""),
        Effect.KNOWN: (Status.DUPLICATE, ""),
        Effect.GONE: (Status.UNMATCHED, _("The image has been deleted.")),
    }


def _what(claim: Claim) -> str:
    if claim.origin == Origin.PREDICTION:
        return f"{claim.label} ({Origin.PREDICTION.label})"
    return claim.label or str(claim.kind.label)


def _obstacle(
    claim: Claim, found: Match, classes: Classes, paths: dict[int, str]
) -> tuple[Status, str] | None:
    if claim.problem:
        return Status.SKIPPED, claim.problem
    if not found.targets:
        message = (
            _("No image has the same bytes.") if claim.name.sha256 else _("No image has this name.")
        )
        return Status.UNMATCHED, message
    if len(found.targets) > 1:
        some = ", ".join(paths[each[0]] for each in found.targets[:MOST_CANDIDATES])
        message = _("It could be any of %(n)s images, such as %(paths)s.")
        return Status.AMBIGUOUS, message % {"n": len(found.targets), "paths": some}
    if found.rival:
        message = _("It could be %(path)s, but so could “%(name)s”.")
        return Status.AMBIGUOUS, message % {"path": paths[found.targets[0][0]], "name": found.rival}
    if claim.kind == Kind.LABEL and not classes.get(claim.label):
        if claim.label in classes.to_add:
            return Status.ADDED, _("“%(name)s” will be a new class.") % {"name": claim.label}
        return Status.SKIPPED, _("“%(name)s” is no class.") % {"name": claim.label}
    return None


def _annotation(item: Import, claim: Claim, image_id: int, classes: Classes) -> Annotation:
    label, shown = classes.get(claim.label), classes.get(claim.shown)
    return Annotation(
        project_id=item.project_id,
        image_id=image_id,
        client_id=item.client_id,
        origin=claim.origin,
        kind=claim.kind,
        author=claim.author,
        label_id=label.pk if label else None,
        shown_label_id=shown.pk if shown else None,
        model_confidence=claim.confidence,
    )
