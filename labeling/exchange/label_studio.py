"""Reading Label Studio's exports: JSON, JSON-MIN and CSV."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from django.utils.translation import gettext as _

from labeling.exchange.claims import Claim, Name, author_of, name_of
from labeling.exchange.columns import FILE_NAME
from labeling.models import Annotation

Kind, Origin = Annotation.Kind, Annotation.Origin
UPLOAD = re.compile(r"(^|/)upload/(\d+/)?[0-9a-f]{8}-[^/]*$")
# What JSON-MIN adds to a task's own fields.
BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def is_table(headings: list[str]) -> bool:
    return {"annotationid", "annotator"} <= set(headings)


def flat_claim(where: str, address: str, choice: Any, annotator: Any) -> Claim:
    """One row of JSON-MIN or CSV. Several choices come as an object, or as its JSON."""
    if isinstance(choice, str) and choice.startswith("{"):
        with suppress(ValueError):
            choice = json.loads(choice)
    choices = choice.get("choices", []) if isinstance(choice, dict) else [choice]
    return _choosing(Claim(where, _name(address), "", author=_person(annotator)), choices)


def flat_claims(
    where: str, row: dict[str, Any], is_class: Callable[[str], object]
) -> Iterator[Claim]:
    address = _address(row)
    fields = {k: v for k, v in row.items() if k not in BOOKKEEPING and v and v != address}
    named = [fields[key] for key in ("label", "choice", "class") if key in fields]
    classes = [each for each in fields.values() if isinstance(each, str) and is_class(each)]
    if answers := named[:1] or classes or list(fields.values() if "annotator" in row else ()):
        choice = answers[0] if len(answers) == 1 else {"choices": answers}
        yield flat_claim(where, address, choice, row.get("annotator"))


def task_claims(
    where: str, task: dict[str, Any], is_class: Callable[[str], object]
) -> Iterator[Claim]:
    data = task["data"]
    name = _name(_address(data))
    if "sha256" in data and "path" in data:
        name = name_of(data["path"], *map(data.get, ("sha256", "source", "captured_at")))
    annotations = task.get("annotations") or task.get("completions") or []
    truths = [each for each in annotations if each.get("ground_truth")]
    for each in annotations:
        author = author_of(each.get("author")) or _person(each.get("completed_by"))
        claim = Claim(where, name, "", author=author)
        if each.get("was_cancelled"):
            yield replace(claim, kind=Kind.SKIP)
            continue
        seen = _choices(each.get("prediction") or {}, is_class)
        claim = _choosing(replace(claim, shown="".join(seen[:1])), _choices(each, is_class))
        if truths and claim.label and [claim.label] not in [_choices(t, is_class) for t in truths]:
            claim = replace(claim, problem=_("The task's ground truth says otherwise."))
        yield claim
    # Some exports list only the predictions' ids, and have them in full inside the annotations.
    whole = [each for each in task.get("predictions") or () if isinstance(each, dict)]
    inside = {
        each["prediction"].get("id"): each["prediction"]
        for each in annotations
        if each.get("prediction")
    }
    for each in whole or inside.values():
        score = each.get("score")
        claim = Claim(
            where,
            name,
            "",
            origin=Origin.PREDICTION,
            author=author_of(each.get("model_version")),
            confidence=float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None,
        )
        yield _choosing(claim, _choices(each, is_class))


def _choices(answer: dict[str, Any], is_class: Callable[[str], object]) -> list[str]:
    """Where a task asks several questions, those that are answered with a class."""
    values = [part.get("value") or {} for part in answer.get("result") or ()]
    given = [
        value.get("choices") or [path[-1] for path in value.get("taxonomy", ())] for value in values
    ]
    ours = [choices for choices in given if any(is_class(str(each)) for each in choices)]
    return [str(each) for choices in ours or given for each in choices]


def _choosing(claim: Claim, choices: list[Any]) -> Claim:
    if len(choices) == 1:
        return replace(claim, label=str(choices[0]))
    several = _("It has several classes: %(names)s.") % {"names": ", ".join(map(str, choices))}
    return replace(claim, problem=several if choices else _("It was submitted with no class."))


def _address(data: dict[str, Any]) -> str:
    texts = [each for each in data.values() if isinstance(each, str)]
    files = (each for each in texts if FILE_NAME.search(_name(each).path))
    return str(data.get("image") or next(files, "") or data["image"])


def _name(address: str) -> Name:
    if not address.startswith("/data/") and "://" not in address:
        return Name(address)
    if not address.startswith(("/data/", "http")):
        # A bucket's address isn't percent-encoded.
        return Name(address.partition("://")[2])
    url = urlsplit(address)
    local = parse_qs(url.query.replace("+", "%2B")).get("d")
    path = local[0] if local else unquote(url.path)
    return Name(path, mangled=bool(UPLOAD.search(path)))


def _person(user: Any) -> str:
    """Some exports have only the id, so it comes first: it is what tells people apart."""
    number, email = (user.get("id"), user.get("email")) if isinstance(user, dict) else (user, "")
    if not number:
        return author_of(email)
    return author_of(f"Label Studio user {number}" + (f" <{email}>" if email else ""))
