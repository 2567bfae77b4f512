import pytest

from labeling import demo
from labeling.models import Project

pytestmark = pytest.mark.once


def test_four_synthetic_projects_come_with_suggestions(client, site_admin, work, monkeypatch):
    monkeypatch.setattr(demo, "IMAGES", 30)
    client.force_login(site_admin)
    assert "Add the demo projects" in client.get("/").text
    client.post("/demos/")
    work()
    client.post("/demos/")
    assert {p.scheme for p in Project.objects.all()} == {"cloud-6", "all-sky", "rain", "radar"}
    for project in Project.objects.all():
        assert project.images.count() == project.suggestions.count() == 30
        assert project.verdicts.values("label").distinct().count() == project.classes.count()
        assert "Synthetic images" in client.get(project.get_absolute_url()).text


@pytest.mark.django_db
def test_a_real_project_with_a_demos_name_is_left_alone():
    real = Project.objects.create(slug="demo-rain", name="Mine")
    assert real not in demo.create_demos()
    assert not real.jobs.exists()
