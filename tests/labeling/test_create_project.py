import pytest

from labeling import schemes
from labeling.classes import ClassFinder
from labeling.models import Project
from labeling.projects import create_project

SIZES = {
    "all-sky": 6,
    "cloud-5": 5,
    "cloud-6": 6,
    "night-sky": 4,
    "radar": 2,
    "rain": 5,
    "wmo-genera": 11,
}


def test_the_built_in_schemes(api, site_admin):
    listed = api(site_admin).get("/api/v1/schemes/").json()
    assert {scheme["key"]: len(scheme["classes"]) for scheme in listed} == SIZES


@pytest.mark.parametrize("key", schemes.keys())
def test_every_class_has_a_key_to_press_and_texts_in_both_languages(db, key):
    classes = list(create_project(name="p", scheme=key).classes.all())
    assert [label.hotkey for label in classes] == list("1234567890q"[: len(classes)])
    for label in classes:
        assert label.name_zh and label.definition and label.definition_zh and label.lookalikes_zh


@pytest.mark.parametrize("name", ["cumulonimbus", "Cumulonimbus", "积雨云", "cb", " ＣＢ "])
def test_a_class_is_found_by_any_of_its_names(db, name):
    assert (
        ClassFinder(create_project(name="p", scheme="wmo-genera")).find(name).key == "cumulonimbus"
    )


@pytest.mark.parametrize("text", ["Fog\r\n\r\n雾凇 \nSun dog", "Fog, 雾凇，Sun dog"])
def test_own_classes_from_the_page(client, site_admin, text):
    client.force_login(site_admin)
    form = {"name": "山顶 站", "scheme": "", "classes": text, "test_share": 10}
    assert client.post("/projects/new/", form, follow=True).status_code == 200
    project = Project.objects.get(slug="山顶-站", test_share=0.1)
    assert [label.key for label in project.classes.all()] == ["Fog", "雾凇", "Sun dog"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"name": "SKY", "scheme": "rain"}, "already a project"),
        ({"name": "new", "scheme": "rain"}, "Choose another name"),
        ({"name": "???", "scheme": "rain"}, "Choose another name"),
        ({"name": "p", "scheme": "../rain"}, "no scheme"),
        ({"name": "p"}, "one or the other"),
        ({"name": "p", "classes": ["a"]}, "2 to 100"),
        ({"name": "p", "classes": ["a", "A"]}, "Two classes"),
        ({"name": "p", "classes": ["a", "b" * 61]}, "1 to 60"),
        ({"name": "p", "scheme": "rain", "test_share": 20}, "test share"),
    ],
)
def test_a_bad_project_is_refused_whole(project, api, site_admin, given, cause):
    assert cause in api(site_admin).post("/api/v1/projects/", given).json()["detail"]
    assert Project.objects.count() == 1


def test_names_stay_text_on_pages(client, site_admin):
    project = create_project(name="<b>x</b>", classes=["<script>a</script>", '"><img>'])
    client.force_login(site_admin)
    for address in ("/", project.get_absolute_url(), f"{project.get_absolute_url()}label/"):
        page = client.get(address).text
        assert "&lt;b&gt;x" in page
        assert not any(text in page for text in ("<b>x", "<script>a", '"><img>'))
