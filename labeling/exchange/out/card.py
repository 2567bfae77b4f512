"""The data card: a page that says what a set of labels holds, and how they were made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling import schemes
from labeling.classes import ClassFinder
from labeling.exchange.gauge.limits import Limits
from labeling.exchange.out import tasks
from labeling.exchange.out.rows import Selection
from labeling.models import Project, Verdict

Basis = Verdict.Basis
SPLITS = ("train", "validation", "test", "auto")


@dataclass
class Counts:
    # By class key and split.
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)
    bases: Counter[str] = field(default_factory=Counter)
    sources: Counter[str] = field(default_factory=Counter)

    def add(self, key: str, split: str, basis: str, source: str | None, count: int = 1) -> None:
        self.labels[key, split] += count
        self.bases[basis] += count
        self.sources[source or ""] += count


def write(selection: Selection) -> Iterator[bytes]:
    counts, unlabelled = Counts(), 0
    rows = selection.images.order_by().values_list(
        "verdict__label__key", "side", "verdict__basis", "source__name"
    )
    for key, split, basis, source, count in rows.annotate(Count("pk")):
        if key:
            counts.add(key, split, basis, source, count)
        else:
            unlabelled += count
    notes = [
        *scope(selection),
        _("Images with no label: %(n)s.") % {"n": unlabelled},
        _("To open the tasks in Label Studio, give its project this configuration:"),
        "    " + tasks.configuration(ClassFinder(selection.project)),
    ]
    yield text(selection.project, counts, notes).encode()


def scope(selection: Selection) -> list[str]:
    if not selection.filters:
        return []
    return [
        _("Only the images that match these filters: %(filters)s")
        % {"filters": f"`{selection.filters}`"}
    ]


def text(project: Project, counts: Counts, notes: Sequence[str]) -> str:
    finder, used = ClassFinder(project), {key for key, _split in counts.labels}
    splits = [each for each in SPLITS if any(split == each for _key, split in counts.labels)]
    classes = [
        [
            each.key,
            each.title,
            *(counts.labels[each.key, split] for split in splits),
            each.local_definition,
        ]
        for each in finder.classes
        if each.in_use or each.key in used
    ]
    ways = _ways(finder)
    bases = [[basis, count, ways[basis]] for basis, count in counts.bases.most_common()]
    sources = [[name or "–", count] for name, count in sorted(counts.sources.items())]
    summary = _("Labelled images: %(n)s. Exported from Skysite on %(day)s.")
    parts = [
        f"# {_escaped(project.name)}",
        summary % {"n": counts.labels.total(), "day": timezone.now().date()},
        *([_("The images are synthetic.")] if project.synthetic else []),
        "## " + _("Classes"),
        *(
            [_("They follow %(origin)s.") % {"origin": schemes.get(project.scheme).origin}]
            if project.scheme
            else []
        ),
        _table([_("Key"), _("Name"), *splits, _("Definition")], classes),
        "## " + _("How the labels were made"),
        _table([_("Basis"), _("Images"), _("Meaning")], bases),
        "## " + _("Splits and sources"),
        _(
            "Frames of one hour or day, and near copies, form a group. Each group went to the "
            "training or the test side at random, before it was labelled."
        ),
        _table([_("Source"), _("Images")], sources),
        "## " + _("Notes"),
        *notes,
    ]
    return "\n\n".join(parts) + "\n"


def _ways(finder: ClassFinder) -> dict[str, str]:
    limits = ", ".join(f"{label.key} ≥ {start:g}" for start, label in Limits(finder).steps)
    return {
        Basis.SINGLE: _("One person chose the class, perhaps with a model's suggestion in view."),
        Basis.CONSENSUS: _("Two or more people chose the same class independently."),
        Basis.REVIEWED: _("A reviewer confirmed or corrected the class."),
        Basis.IMPORTED: _("It came from folder names, a table or another tool."),
        Basis.GAUGE: _("From a rain gauge's rate, in mm/h: %(limits)s.") % {"limits": limits},
        Basis.AUTO: _("Model-labelled: no person has looked at it."),
    }


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(_escaped, line)) + " |" for line in lines)


def _escaped(cell: object) -> str:
    words = " ".join(str(cell).split())
    return "".join(f"\\{letter}" if letter in "\\|<[`*" else letter for letter in words)
