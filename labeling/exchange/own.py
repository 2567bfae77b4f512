"""Reading Skysite's own exports."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from labeling.exchange.claims import Claim, Name, author_of, name_of
from labeling.models import Annotation, Image, Verdict

Kind, Origin, Basis = Annotation.Kind, Annotation.Origin, Verdict.Basis


def is_table(headings: list[str]) -> bool:
    return {"path", "label", "basis", "split"} <= set(headings)


def verdict(where: str, name: Name, label: str, basis: str, state: str) -> Iterator[Claim]:
    if label and basis == Basis.AUTO:
        yield Claim(where, name, label, problem=_("A model gave this label, and no person."))
    elif label:
        yield Claim(
            where, name, label, origin=Origin.GAUGE if basis == Basis.GAUGE else Origin.IMPORT
        )
    elif state == Image.State.UNUSABLE:
        yield Claim(where, name, "", Kind.UNUSABLE)


def record_claims(where: str, record: dict[str, Any]) -> Iterator[Claim]:
    """One line of JSON Lines: the votes behind its verdict or, where it is in dispute, all."""
    name = name_of(record["path"], *map(record.get, ("sha256", "source", "captured_at")))
    label, state = str(record.get("label") or ""), record.get("state", "")
    votes = [
        Claim(
            where,
            name,
            str(each["label"]),
            author=author_of(each.get("user") or each.get("author")),
            shown=str(each.get("shown_label") or ""),
        )
        for each in standing_votes(record.get("annotations") or [])
    ]
    disputed = not label and state == Image.State.REVIEW
    backing = [vote for vote in votes if disputed or vote.label == label]
    yield from backing or verdict(where, name, label, record.get("basis", ""), state)


def standing_votes(annotations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of an exported history, annotators' and imports' labels that still count."""
    votes: dict[object, dict[str, Any]] = {}
    for each in annotations:
        if each.get("undone_at") or each.get("withdrawn_at"):
            continue
        if each["kind"] == Kind.RETURN:
            votes.clear()
        elif each["kind"] != Kind.SKIP and each["origin"] in (Origin.PERSON, Origin.IMPORT):
            # A person's last answer replaces their earlier ones.
            votes[each.get("user") or (each.get("author"), each["label"])] = each
    return [each for each in votes.values() if each["label"]]
