import pytest

from labeling.models import Annotation
from tests.pictures import colour_of
from tests.verdicts import labels, verdict


@pytest.fixture
def change(project, api, admin):
    def run(key, action="", expect=200, **body):
        address = f"classes/{project.classes.get(key=key).pk}/"
        client = api(admin)
        response = (
            client.post(f"{address}{action}/", body) if action else client.patch(address, body)
        )
        assert response.status_code == expect, response.json()
        return response.json()

    return run


def suggested(project):
    return dict(project.suggestions.values_list("image__path", "label__key"))


def test_renaming_and_reordering_change_no_label_suggestion_or_model(
    project, trained, change, work
):
    before = labels(project), suggested(project), project.model_versions.count()
    change("red", name="Rose", position=2, colour="#ABCDEF")
    work()
    assert (labels(project), suggested(project), project.model_versions.count()) == before
    assert list(project.classes.values_list("name", "hotkey")) == [
        ("green", "2"),
        ("blue", "3"),
        ("Rose", "1"),
    ]


def test_taking_a_key_exchanges_it(project, change):
    change("red", hotkey="3")
    assert list(project.classes.values_list("hotkey", flat=True)) == ["3", "2", "1"]


def test_a_new_class_gets_a_free_key_and_colour(project, api, admin, image):
    added = api(admin).post("classes/", {"name": "Haze"}).json()
    assert (added["key"], added["hotkey"]) == ("Haze", "4")
    assert project.classes.values("colour").distinct().count() == 4
    api(admin).label(image, "haze")
    assert "Two classes" in api(admin).post("classes/", {"name": "RED"}).json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        {"name": "Blue"},
        {"name": ""},
        {"name": "a\nb"},
        {"hotkey": "é"},
        {"hotkey": "12"},
        {"colour": "red"},
    ],
)
def test_a_bad_change_changes_nothing(project, change, body):
    before = list(project.classes.values())
    change("red", expect=400, **{"hotkey": "2"} | body)
    assert list(project.classes.values()) == before


def test_a_merge_moves_labels_settles_disputes_and_can_be_undone(
    project, api, member, add_images, change
):
    plain, disputed, late = add_images(3)
    first, second = api(member("first")), api(member("second"))
    first.label(plain, "green")
    first.label(disputed, "green")
    second.label(disputed, "blue")
    change("green", "merge", into="blue")
    first.label(late, "green")
    assert [verdict(each)[:2] for each in (plain, disputed, late)] == [
        *(("blue", "single"), ("blue", "consensus"), ("blue", "single"))
    ]
    change("green", "restore")
    assert labels(project) == {plain.path: "green", late.path: "green"}
    assert verdict(disputed) == "review" and Annotation.objects.count() == 4


def test_merges_chain_and_never_loop(project, api, admin, image, change):
    api(admin).post("classes/", {"name": "grey"})
    api(admin).label(image, "red")
    change("red", "merge", into="green")
    change("green", "merge", into="red", expect=400)
    change("green", "merge", into="green", expect=400)
    change("green", "merge", into="blue")
    assert verdict(image)[0] == "blue"
    change("green", "restore")
    assert verdict(image)[0] == "green"


def test_the_model_follows_a_merge(project, trained, change, work):
    change("green", "merge", into="blue")
    assert "green" not in suggested(project).values()
    work()
    assert suggested(project) == {
        path: colour_of(path).replace("green", "blue")
        for path in project.images.values_list("path", flat=True)
    }


def test_a_retired_class_keeps_its_labels_and_a_late_one_goes_to_review(
    project, trained, api, annotator, change, work
):
    before = labels(project)
    change("red", "retire")
    work()
    assert labels(project) == before
    assert len(suggested(project)) == 30 and "red" not in suggested(project).values()
    api(annotator).label(trained[0], "red")
    assert verdict(trained[0]) == "review"
    assert "2 to 100 classes" in change("blue", "retire", expect=400)["detail"]
    assert change("red", "restore")["hotkey"] == "1"
    assert verdict(trained[0])[0] == "red"


def test_the_page_makes_the_same_changes(project, api, admin):
    def post(key, **form):
        address = f"/projects/sky/classes/{project.classes.get(key=key).pk}/"
        return api(admin).post(address, form, format="multipart", follow=True).text

    api(admin).post("/projects/sky/classes/", {"name": "<grey>"}, format="multipart")
    assert "merged into &lt;grey&gt;" in post("red", into="<grey>")
    assert "Two classes are called" in post("green", name="blue")
    post("blue", position=0)
    post("green", retire="")
    assert [each.key for each in project.classes.in_use()] == ["blue", "<grey>"]
