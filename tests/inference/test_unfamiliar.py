"""Pictures that are unlike anything labelled, and suggestions that hardly change."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.site import read_csv
from inference import charge, registry
from labeling.queue import suggestions
from labeling.queue.suggestions import Prediction
from tests import pictures
from tests.models import add_model

STRIPES = pictures.encode(Image.fromarray(np.uint8(np.indices((96, 96))[0] // 4 % 2 * 255)))


@pytest.fixture
def arrivals(project, labelled, add, work):
    """Gives the ids of a new ordinary picture and of a strange one."""

    def arrive():
        project.test_share = project.untimed_test_deficit = 0
        project.save()
        outcomes = add({"red/new.jpg": pictures.jpeg(99), "stripes.jpg": STRIPES})
        work()
        return [each.image_id for each in outcomes]

    return arrive


def test_a_strange_picture_is_flagged_and_gets_no_confident_class(
    arrivals, api, reviewer, command, tmp_path
):
    usual, strange = arrivals()
    client = api(reviewer)
    offered = {each["id"]: each for each in client.next(2)}
    assert offered[usual]["suggestion"]["confidence"] > 0.9
    guess = offered[strange]["suggestion"]
    assert guess["unfamiliar"] and guess["confidence"] < 0.34 and len(guess["top"]) == 1
    assert offered[strange]["reason"] == "unusual"
    assert client.ids(unfamiliar="true") == [strange]
    assert "Unlike any labelled image: 1" in client.get("/projects/sky/").text
    assert "data-proposal" not in client.get("/projects/sky/images/?unfamiliar=true").text
    out, err, code = command("predict", "sky", pictures.write(tmp_path, {"s.jpg": STRIPES}))
    assert float(read_csv(out)[0]["confidence"]) < 0.34 and "unfamiliar: s.jpg" in err and not code


@pytest.mark.parametrize("recipe", [None, "pca-knn"])
def test_it_is_familiar_once_it_has_a_label_whoever_is_in_charge(
    project, arrivals, api, reviewer, work, recipe
):
    if recipe:
        version = add_model(project, recipe=recipe)
        work()
        charge.appoint(version=version, reason=charge.Reason.CHOSEN)
    _usual, strange = arrivals()
    (flagged,) = project.suggestions.filter(unfamiliar=True)
    assert flagged.pk == strange and flagged.confidence < 0.34
    assert flagged.model_number == registry.in_charge(project).number
    api(reviewer).label(flagged.image, "blue")
    work()
    assert not project.suggestions.filter(unfamiliar=True).exists()


@pytest.mark.parametrize(
    ("top", "options", "written"),
    [
        ([("red", 0.508), ("blue", 0.492)], {"slack": 0.01}, False),
        ([("red", 0.508), ("blue", 0.492)], {}, True),
        ([("red", 0.508), ("blue", 0.492)], {"slack": 0.01, "stale": [1]}, True),
        ([("red", 0.52), ("blue", 0.48)], {"slack": 0.01}, True),
        ([("blue", 0.502), ("red", 0.498)], {"slack": 0.01}, True),
    ],
)
def test_only_what_has_changed_is_written(project, image, top, options, written):
    suggestions.store(project, 1, [Prediction(image.pk, [("red", 0.502), ("blue", 0.498)])])
    suggestions.store(
        project, 2, suggestions.news(project, 2, [Prediction(image.pk, top)], **options)
    )
    assert project.suggestions.get().model_number == (2 if written else 1)
