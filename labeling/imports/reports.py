"""What happened to each file or label of an import."""

from collections import Counter
from collections.abc import Iterator, Sequence

from labeling.exchange.cells import csv_text
from labeling.ingest.arrivals import Outcome, Status
from labeling.models import Import, ReportPart
from labeling.splits.report import SplitReport

TROUBLES = (Status.REFUSED, Status.AMBIGUOUS, Status.UNMATCHED, Status.DISPUTED)
PARTS_AT_ONCE = 20


def add(item: Import, outcomes: Sequence[Outcome]) -> None:
    """Save the lines, and count them in `item.tally` and `item.preview`, which the caller saves."""
    if outcomes:
        ReportPart.objects.create(
            report=item,
            lines=[each.to_row() for each in outcomes],
            troubled=any(each.status in TROUBLES for each in outcomes),
        )
    if split := get_split_report(item):
        split.add_outcomes(outcomes)
        item.preview["split"] = split.to_json()
    item.tally = dict(Counter(item.tally) + Counter(str(each.status) for each in outcomes))


def lines(item: Import, only: Sequence[str] = ()) -> Iterator[Outcome]:
    """In order: all of them, or those with one of some statuses."""
    parts, last = item.parts.order_by("pk"), 0
    if only and set(only) <= set(TROUBLES):
        parts = parts.filter(troubled=True)
    while some := list(parts.filter(pk__gt=last)[:PARTS_AT_ONCE]):
        for path, status, image_id, reason in (line for part in some for line in part.lines):
            if not only or status in only:
                yield Outcome(path, Status(status), image_id, reason)
        last = some[-1].pk


def as_csv(item: Import) -> Iterator[str]:
    yield "\ufeff" + csv_text([("path", "status", "id", "reason")])
    for each in lines(item):
        yield csv_text([each.to_row()])


def get_split_report(item: Import) -> SplitReport | None:
    return SplitReport(**item.preview["split"]) if "split" in item.preview else None


def count_split_overlap(item: Import) -> None:
    """Update what `item.preview` says that the two sides share. The caller saves it."""
    if split := get_split_report(item):
        split.count_overlap(item.project)
        item.preview["split"] = split.to_json()
