import pytest

from labeling.models import Image
from tests.pictures import colour_of, jpeg

pytestmark = pytest.mark.either


def walk(client, **filters):
    pages = [client.get("images/", filters).json()]
    while pages[-1]["next"]:
        pages.append(client.get("images/", filters | {"cursor": pages[-1]["next"]}).json())
    return [image for page in pages for image in page["images"]]


@pytest.fixture
def frames(untested, add):
    """Three frames from the roof, one from the mast, and a photograph with no time."""
    roof, mast = (untested.sources.create(name=name) for name in ("roof", "mast"))
    outcomes = [
        *add({f"2024011{day}_120000.jpg": jpeg(day) for day in (3, 1, 2)}, source=roof),
        *add({"20240112_130000.jpg": jpeg(4)}, source=mast),
        *add({"100%_Photo.jpg": jpeg(5)}),
    ]
    return [outcomes[n].image_id for n in (1, 2, 3, 0, 4)]


def test_filters_by_source_time_and_name(api, annotator, frames):
    client = api(annotator)
    assert client.ids() == frames == client.ids(sort="newest")[::-1]
    assert client.ids(source="mast") == [frames[2]]
    assert client.ids(since="2024-01-12") == frames[1:4]
    assert client.ids(since="2024-01-12T13:00+01:00", before="2024-01-12T13:00") == [frames[1]]
    assert client.ids(name="%_photo") == [frames[4]]


def test_filters_by_class_annotator_and_state(api, annotator, reviewer, frames):
    api(annotator).label(Image(pk=frames[0]), "red")
    api(reviewer).label(Image(pk=frames[1]), "blue")
    client = api(annotator)
    assert client.ids(label="RED") == client.ids(annotator="annotator") == frames[:1]
    assert client.ids(state="open") == frames[2:]


def test_neighbours_come_from_the_same_source(api, annotator, frames):
    def around(pk):
        details = api(annotator).get(f"images/{pk}/").json()
        return [details[side] and details[side]["id"] for side in ("before", "after")]

    assert around(frames[1]) == [frames[0], frames[3]]
    assert around(frames[2]) == around(frames[4]) == [None, None]


def test_paging_gives_each_image_once_even_with_ties(untested, trained, api, annotator):
    untested.suggestions.filter(image__in=trained[:15]).update(confidence=0.5)
    untested.images.filter(pk__in=[each.pk for each in trained[5:20]]).update(
        created_at=trained[5].created_at
    )
    client = api(annotator)
    for sort in ("oldest", "newest", "surest", "least-sure", "similar"):
        whole = client.listed(sort=sort, like=trained[0].pk)
        assert len(whole) == 30 and walk(client, sort=sort, like=trained[0].pk, limit=4) == whole
    chances = [image["suggestion"]["confidence"] for image in client.listed(sort="least-sure")]
    assert chances == sorted(chances)
    assert len(client.ids(min_confidence=0.5, max_confidence=0.5)) == chances.count(0.5) >= 15


def test_similar_images_come_first(untested, trained, api, annotator, monkeypatch):
    like = trained[0]
    whole = api(annotator).listed(like=like.pk)
    assert whole[0]["id"] == like.pk
    assert {colour_of(image["path"]) for image in whole[:10]} == {colour_of(like.path)}
    # As in a large project, where sketches choose a shortlist, from few or many candidates.
    monkeypatch.setattr("inference.similar.GRID_SHORTLIST", 10)
    for few in (100, 4):
        monkeypatch.setattr("inference.similar.FEW", few)
        assert api(annotator).ids(like=like.pk) == [image["id"] for image in whole[:10]]


def test_a_test_image_gives_no_hint_anywhere(project, trained, api, annotator, admin):
    blind = next(image for image in trained if image.side == "test")
    assert blind.suggestion
    for client in (api(annotator), api(admin)):
        assert blind.pk not in client.ids()
        for hinting in (
            {"suggestion": colour_of(blind.path)},
            {"min_confidence": 0},
            {"sort": "surest"},
        ):
            assert client.ids(**hinting) and not client.ids(split="test", **hinting)
        assert client.get("images/", {"like": blind.pk}).status_code == 400
        assert client.get(f"images/{blind.pk}/look-alikes/").json() == []
        assert {image["suggestion"] for image in client.listed(split="test")} == {None}
        assert client.get(f"images/{blind.pk}/").json()["image"]["suggestion"] is None
        for page in (f"images/{blind.pk}/", "images/?split=test"):
            html = client.get(f"/projects/sky/{page}").text
            assert f"/images/{blind.pk}/" in html
            assert str(blind.suggestion.confidence) not in html


def test_a_blind_frames_neighbours_show_no_label(api, annotator, frames):
    api(annotator).label(Image(pk=frames[0]), "red")
    for side, label in (("train", "red"), ("test", None)):
        Image.objects.filter(pk=frames[1]).update(side=side)
        assert api(annotator).get(f"images/{frames[1]}/").json()["before"]["label"] == label


def test_two_people_confirm_different_pages(untested, trained, api, member):
    first, second = api(member("first")), api(member("second"))
    view = {"suggestion": "red", "state": "open", "limit": 4}
    ids = first.ids(**view)
    assert first.post("hold/", {"images": ids}).json() == {"taken": []}
    assert sorted(second.post("hold/", {"images": ids}).json()["taken"]) == sorted(ids)
    assert first.ids(**view) == ids and not set(ids) & set(second.ids(**view))


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"label": "purple"}, "no class “purple”"),
        ({"state": "x"}, "state: "),
        ({"since": "yesterday"}, "since: "),
        ({"since": "0001-01-01T00:00+05:00"}, "since: "),
        ({"min_confidence": "80"}, "min_confidence: "),
        ({"name": "a\0"}, "name: "),
        ({"sort": "x"}, "Sort by one of"),
        ({"sort": "similar"}, "Find similar"),
        ({"cursor": "x~1"}, "first page"),
        ({"cursor": "0001-01-01T00:00+05:00~1"}, "first page"),
        ({"limit": "5000"}, "limit: "),
    ],
)
def test_a_bad_filter_is_named(api, annotator, filters, cause):
    for address in ("images/", "/projects/sky/images/"):
        response = api(annotator).get(address, filters)
        assert response.status_code == 400 and cause in response.text


def test_names_stay_text_in_the_grid(untested, add, api, annotator):
    add({'"><script>.jpg': jpeg()})
    assert "&quot;&gt;&lt;script&gt;.jpg" in api(annotator).get("/projects/sky/images/").text


def test_a_page_takes_the_same_few_queries_however_full(
    trained, api, annotator, django_assert_max_num_queries
):
    client = api(annotator)
    with django_assert_max_num_queries(11):
        assert client.get("/projects/sky/images/").text.count('class="tile"') > 20


def test_only_a_labelled_image_is_pinned_and_it_follows_its_label(api, reviewer, image):
    client = api(reviewer)

    def examples():
        return {each["label"]["key"] for each in client.get("guide/").json() if each["examples"]}

    assert client.put(f"images/{image.pk}/pin/").status_code == 400
    client.label(image, "red")
    client.put(f"images/{image.pk}/pin/")
    assert examples() == {"red"}
    client.label(image, "blue")
    assert examples() == {"blue"}
    client.delete(f"images/{image.pk}/pin/")
    assert examples() == set()


def test_a_region_is_checked_and_comes_with_the_image(untested, api, admin, frames):
    client, address = api(admin), f"sources/{untested.sources.get(name='mast').pk}/"
    region = {"shape": "circle", "left": 0.1, "top": 0, "right": 0.9, "bottom": 1}
    assert client.patch(address, {"region": region | {"right": 0.1}}).status_code == 400
    client.patch(address, {"region": region})
    assert client.listed(source="mast")[0]["region"] == region
    client.post(
        f"/projects/sky/{address}",
        region | {"left": 25, "right": 75, "bottom": 100},
        format="multipart",
    )
    assert client.listed(source="mast")[0]["region"] == region | {"left": 0.25, "right": 0.75}
