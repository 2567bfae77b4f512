import pytest
from django.conf import settings

from labeling.models import Annotation, Image, Job, Project
from labeling.projects import create_project
from tests.pictures import jpeg

pytestmark = pytest.mark.either


def stored(project):
    return [path for path in (settings.MEDIA_ROOT / project.folder).rglob("*") if path.is_file()]


def test_a_deleted_image_stays_deleted_until_it_is_let_in(project, api, admin, add, work):
    files = {"a.jpg": jpeg()}
    (outcome,) = add(files)
    api(admin).label(Image(pk=outcome.image_id), "red")
    assert api(admin).delete(f"images/{outcome.image_id}/").status_code == 204
    work()
    assert not stored(project) and not Annotation.objects.exists()
    (again,) = add(files)
    work()
    assert again.status == "skipped" and "deleted" in again.reason
    assert not stored(project) and not project.images.exists()
    assert api(admin).delete("deleted-images/").json() == {"count": 1}
    (back,) = add(files)
    work()
    assert api(admin).get(f"images/{back.image_id}/view/").getvalue() == files["a.jpg"]


def test_a_file_that_another_image_shares_stays(project, api, admin, add, work):
    first, second = add({f"20240115_0{hour}0000.jpg": jpeg() for hour in (1, 2)})
    api(admin).delete(f"images/{first.image_id}/")
    work()
    assert api(admin).get(f"images/{second.image_id}/view/").getvalue() == jpeg()


def test_several_are_deleted_together_or_not_at_all(project, trained, api, admin, work):
    ids = api(admin).ids(label="red")
    assert api(admin).post("images/delete/", {"images": [*ids, 10**9]}).status_code == 400
    loss = api(admin).post("images/delete/", {"images": ids}).json()
    assert loss == {"images": 2, "labels": 2, "annotations": 2}
    work()
    assert not project.suggestions.filter(label__key="red").exists()


def test_a_deleted_project_goes_at_once_and_then_its_rows_and_files(
    project, trained, api, admin, site_admin, work
):
    assert "sky" in api(admin).delete("?confirm=yes").json()["detail"]
    api(admin).label(trained[0], "red", client_id="one")
    api(admin).post("undo/", {"client_id": "one"})
    api(admin).post(f"classes/{project.classes.first().pk}/merge/", {"into": "blue"})
    assert api(admin).delete("?confirm=sky").status_code == 204
    assert api(site_admin).get("/api/v1/projects/").json() == []
    successor = create_project(name="Sky", scheme="rain")
    work()
    assert list(Project._base_manager.all()) == [successor]
    assert not (Image.objects.exists() or Job.objects.exists())
    assert not (settings.MEDIA_ROOT / project.folder).exists()


def test_the_page_says_what_goes_and_wants_the_name(project, trained, api, admin):
    page = "/projects/sky/delete/"
    assert "<dd>30</dd>" in api(admin).get(page).text
    api(admin).post(page, {"confirm": "no"}, format="multipart")
    assert Project.objects.exists()
    api(admin).post(page, {"confirm": "sky"}, format="multipart")
    assert not Project.objects.exists()
