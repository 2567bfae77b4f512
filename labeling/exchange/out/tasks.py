"""Label Studio's format: a list of tasks, with annotations and predictions."""

import json
from collections.abc import Iterator
from urllib.parse import quote
from xml.etree import ElementTree

from labeling.classes import ClassFinder
from labeling.exchange.out.rows import Record, Selection, records
from labeling.exchange.own import standing_votes
from labeling.models import Image, Verdict

Basis = Verdict.Basis
# Label Studio serves these from the folder in its LOCAL_FILES_DOCUMENT_ROOT.
LOCAL_FILE = "/data/local-files/?d="
FACTS = ("path", "sha256", "source", "captured_at", "split")


def configuration(finder: ClassFinder) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image")
    choices = ElementTree.SubElement(view, "Choices", name="label", toName="image")
    for label in finder.classes:
        if not label.merged_into_id:
            ElementTree.SubElement(choices, "Choice", value=label.key)
    return ElementTree.tostring(view, encoding="unicode")


def write(selection: Selection) -> Iterator[bytes]:
    finder, separator = ClassFinder(selection.project), ""
    finals = {each.key: finder.final(each).key for each in finder.classes}
    yield b"["
    for chunk in records(selection):
        yield (separator + ",\n".join(json.dumps(_task(each, finals)) for each in chunk)).encode()
        separator = ",\n"
    yield b"]\n"


def _task(record: Record, finals: dict[str, str]) -> Record:
    label, basis = record["label"], record["basis"]
    votes = (
        standing_votes(record["annotations"])
        if label or record["state"] == Image.State.REVIEW
        else []
    )
    annotations = [
        {"result": _result(finals[each["label"]]), "author": each["user"] or each["author"]}
        for each in votes
    ]
    if basis == Basis.REVIEWED or (label and basis != Basis.AUTO and not votes):
        annotations.append({"result": _result(label), "ground_truth": basis == Basis.REVIEWED})
    predictions = []
    if suggested := record["suggestion"] or (basis == Basis.AUTO and label):
        predictions = [
            {
                "result": _result(suggested),
                "score": record["confidence"],
                "model_version": "skysite",
            }
        ]
    data = {"image": LOCAL_FILE + quote(record["path"])} | {
        name: record[name] or "" for name in FACTS
    }
    return {
        "id": record["id"],
        "data": data,
        "annotations": annotations,
        "predictions": predictions,
    }


def _result(key: str) -> list[Record]:
    return [
        {"from_name": "label", "to_name": "image", "type": "choices", "value": {"choices": [key]}}
    ]
