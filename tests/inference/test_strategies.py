"""The order of the queue, as an annotator meets it."""

import pytest

from tests.pictures import colour_of, jpeg


@pytest.fixture
def client(api, admin, untested):
    return api(admin)


@pytest.fixture
def mostly_red(add, untested):
    """Blue is one picture in ten. Gives the images of each colour."""
    colours = ["blue" if n % 10 == 0 else "red" for n in range(50)]
    add({f"{colour}/{n}.jpg": jpeg(n, colour) for n, colour in enumerate(colours)})
    return [list(untested.images.filter(path__startswith=each)) for each in ("red", "blue")]


def teach(client, images):
    for image in images:
        client.label(image, colour_of(image.path))


def offered(client, count):
    return [(colour_of(each["path"]), each["reason"]) for each in client.next(count)]


def test_before_any_label_it_covers_the_collection(client, add_images, work):
    add_images(30)
    work()
    assert sorted(offered(client, 3)) == [(each, "coverage") for each in ("blue", "green", "red")]


def test_while_all_labels_are_one_class_it_tries_the_unusual(client, mostly_red, work):
    teach(client, mostly_red[0][:5])
    work()
    assert offered(client, 1) == [("blue", "unusual")]


def test_a_rare_class_gets_turns_until_it_has_its_share_of_labels(
    client, mostly_red, work, monkeypatch
):
    # To the tiny backbone, the blue pictures are near copies of the one just labelled.
    monkeypatch.setattr("inference.strategies.survey.RECENT", 0)
    red, blue = mostly_red
    teach(client, red[:8] + blue[:1])
    work()
    assert offered(client, 1) == [("blue", "rare")]
    teach(client, blue[1:3])
    work()
    assert "rare" not in [reason for _, reason in offered(client, 30)[1:]]


@pytest.mark.parametrize("reds", [0, 6])
def test_find_more_of_a_class(client, mostly_red, work, reds):
    red, blue = mostly_red
    teach(client, red[:reds] + blue[:1])
    client.set(sought="Blue")
    work()
    assert offered(client, 4) == [("blue", "sought")] * 4
    assert "Find more of “blue”" in client.get("/projects/sky/").text


def test_a_class_with_no_example_is_looked_for_among_the_unusual(client, mostly_red, work):
    teach(client, mostly_red[0][:2])
    client.set(strategy="more-of", sought="blue")
    work()
    assert offered(client, 1) == [("blue", "unusual")]


def test_a_sought_class_that_is_retired_gives_way_to_the_usual_order(
    client, mostly_red, work, untested
):
    client.set(sought="blue")
    client.post(f"classes/{untested.classes.get(key='blue').pk}/retire/")
    work()
    assert offered(client, 1)[0][1] == "coverage"


def test_newest_first_goes_by_capture_time_and_random_takes_it_back(client, add, work):
    add({f"2024010{day}_120000.jpg": jpeg(day) for day in (2, 5, 1, 4, 3)})
    client.set(strategy="newest")
    work()
    first = client.next(2)
    assert [(each["path"][7], each["reason"]) for each in first] == [
        ("5", "newest"),
        ("4", "newest"),
    ]
    client.set(strategy="random")
    work()
    assert [each["reason"] for each in client.next(3, tab="other")] == ["random"] * 3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"strategy": "more-of"}, "Choose the class"),
        ({"sought": "mauve"}, "no class “mauve”"),
        ({"strategy": "best"}, "not a valid choice"),
    ],
)
def test_a_wrong_order_is_refused(client, untested, changes, words):
    assert words in client.patch("/api/v1/projects/sky/", changes).json()["detail"]
    untested.refresh_from_db()
    assert untested.strategy == "balanced"
