import numpy as np
import pytest

from training.learning_curve import judge


def test_the_project_page_draws_it_and_the_api_gives_it(project, labelled, api, annotator):
    client = api(annotator)
    model = client.get("model/").json()
    count, points = model["training_labels"], model["curve"]["points"]
    assert [each["labels"] for each in points] == [count // 4, count // 2, count][-len(points) :]
    assert len(points) > 1
    assert all(model["score"][key] == value for key, value in points[-1].items() if key != "labels")
    page = client.get("/projects/sky/").text
    assert "Training labels</text>" in page and "More test labels will tell" in page


def test_with_few_labels_the_page_says_what_it_waits_for(trained, api, annotator):
    assert api(annotator).get("model/").json()["curve"] is None
    assert "15 blind test labels" in api(annotator).get("/projects/sky/").text


@pytest.mark.parametrize(
    ("gained", "lost", "group_size", "trend"),
    [(70, 20, 1, "rising"), (10, 10, 1, "level"), (40, 30, 1, "unclear"), (70, 20, 100, "unclear")],
)
def test_whether_labels_still_help(gained, lost, group_size, trend):
    numbers = np.arange(1000)
    before, after = numbers >= gained, numbers < 1000 - lost
    assert judge(before, after, numbers // group_size) == ((gained - lost) / 1000, trend)
