"""Every route against every kind of visitor. A route that isn't listed here fails the test."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils.timezone import now
from rest_framework.test import APIClient

from benchmarks.routes import routes
from labeling.jobs.dispatch import enqueue
from labeling.models import Role
from labeling.stations.live.settings import issue_token
from skysite.accounts.invitations import invite
from skysite.accounts.models import ApiToken
from tests.models import RUN, add_acceptance

VISITORS = ["anonymous", "outsider", "annotator", "reviewer", "admin", "site admin"]
# The least visitor who may use each method of each route.
ROUTES = {
    "healthz": {"GET": "anonymous"},
    "login": {"GET": "anonymous"},
    "logout": {},
    "join": {"GET": "anonymous"},
    "projects": {"GET": "outsider"},
    "new-project": {"GET": "site admin", "POST": "site admin"},
    "add-demos": {"POST": "site admin"},
    "project": {"GET": "annotator"},
    "project-status": {"GET": "annotator"},
    "label": {"GET": "annotator"},
    "set-language": {"POST": "anonymous"},
    "password_change": {"GET": "outsider", "POST": "outsider"},
    "practice": {"GET": "annotator"},
    "feedback": {"GET": "annotator"},
    "review": {"GET": "reviewer"},
    "quality": {"GET": "reviewer"},
    "withdrawals": {"GET": "admin", "POST": "admin"},
    "restore-withdrawal": {"POST": "admin"},
    "auto-accept": {"GET": "admin", "POST": "admin"},
    "acceptance": {"POST": "admin"},
    "models": {"GET": "reviewer"},
    "model": {"GET": "reviewer"},
    "evaluate": {"POST": "reviewer"},
    "evaluation": {"GET": "reviewer"},
    "delete-evaluation": {"POST": "reviewer"},
    "cell": {"GET": "reviewer"},
    "run": {"GET": "reviewer"},
    "threshold": {"GET": "reviewer", "POST": "admin"},
    "train": {"GET": "admin", "POST": "admin"},
    "run-action": {"POST": "admin"},
    "unschedule": {"POST": "admin"},
    "load-model": {"POST": "admin"},
    "promote": {"POST": "admin"},
    "backbone": {"POST": "admin"},
    "roll-back": {"POST": "admin"},
    "delete-model": {"POST": "admin"},
    "explain": {"GET": "annotator"},
    "grid": {"GET": "annotator"},
    "image": {"GET": "annotator"},
    "try": {"GET": "annotator"},
    "pin": {"POST": "reviewer"},
    "delete-images": {"POST": "admin"},
    "deleted-images": {"POST": "admin"},
    "classes": {"GET": "admin", "POST": "admin"},
    "class": {"POST": "admin"},
    "settings": {"GET": "admin", "POST": "admin"},
    "source": {"GET": "admin", "POST": "admin"},
    "delete-project": {"GET": "admin", "POST": "admin"},
    "add-source": {"POST": "admin"},
    "source-token": {"POST": "admin"},
    "stations": {"GET": "reviewer"},
    "station": {"GET": "reviewer"},
    "station-now": {"GET": "reviewer"},
    "survey-rule": {"POST": "admin"},
    "alerts": {"GET": "reviewer"},
    "add-alert-rule": {"POST": "admin"},
    "alert-rule": {"POST": "admin"},
    "export": {"GET": "reviewer"},
    "dataset": {"GET": "admin"},
    "imports": {"GET": "admin", "POST": "admin"},
    "import": {"GET": "admin", "POST": "admin"},
    "import-chart": {"GET": "admin"},
    "import-action": {"POST": "admin"},
    "delete-import": {"POST": "admin"},
    "job-action": {"POST": "admin"},
    "members": {"GET": "admin", "POST": "admin"},
    "member": {"POST": "admin"},
    "invitation": {"POST": "admin"},
    "password_reset": {"GET": "anonymous"},
    "password_reset_confirm": {"GET": "anonymous"},
    "account": {"GET": "outsider", "POST": "outsider"},
    "revoke-token": {"POST": "site admin"},
    "people": {"GET": "site admin"},
    "person": {"POST": "site admin"},
    "metrics": {},
    "operations": {"GET": "site admin"},
    "retry-job": {"POST": "site admin"},
    "retry-images": {"POST": "site admin"},
    "actions": {"GET": "site admin"},
    "api:upload-plan": {"POST": "admin"},
    "api:model-evaluation": {"GET": "reviewer", "POST": "reviewer"},
    "api:evaluations": {"GET": "reviewer"},
    "api:evaluation": {"GET": "reviewer", "DELETE": "reviewer"},
    "api:docs": {"GET": "anonymous"},
    "api:account": {"GET": "outsider", "PUT": "outsider"},
    "api:tokens": {"GET": "outsider", "POST": "outsider"},
    "api:token": {"DELETE": "site admin"},
    "api:people": {"GET": "site admin"},
    "api:person": {"PATCH": "site admin"},
    "api:reset-link": {"POST": "site admin"},
    "api:operations": {"GET": "site admin"},
    "api:retry-job": {"POST": "site admin"},
    "api:retry-images": {"POST": "site admin"},
    "api:actions": {"GET": "site admin"},
    "api:schema": {"GET": "anonymous"},
    "api:schemes": {"GET": "outsider"},
    "api:demos": {"POST": "site admin"},
    "api:projects": {"GET": "outsider", "POST": "site admin"},
    "api:project": {"GET": "annotator", "PATCH": "admin", "DELETE": "admin"},
    "api:images": {"GET": "annotator", "POST": "admin"},
    "api:image": {"GET": "annotator", "DELETE": "admin"},
    "api:look-alikes": {"GET": "annotator"},
    "api:pin": {"PUT": "reviewer", "DELETE": "reviewer"},
    "api:delete-images": {"POST": "admin"},
    "api:deleted-images": {"DELETE": "admin"},
    "api:classes": {"GET": "annotator", "POST": "admin"},
    "api:class": {"PATCH": "admin"},
    "api:merge-class": {"POST": "admin"},
    "api:retire-class": {"POST": "admin"},
    "api:restore-class": {"POST": "admin"},
    "api:guide": {"GET": "annotator"},
    "api:sources": {"GET": "annotator", "POST": "admin"},
    "api:source": {"PATCH": "admin"},
    "api:practice": {"GET": "annotator", "POST": "annotator"},
    "api:feedback": {"GET": "annotator", "POST": "annotator"},
    "api:review": {"GET": "reviewer"},
    "api:review-next": {"POST": "reviewer"},
    "api:review-hold": {"POST": "reviewer"},
    "api:quality": {"GET": "reviewer"},
    "api:withdrawals": {"GET": "admin", "POST": "admin"},
    "api:restore-withdrawal": {"POST": "admin"},
    "api:auto-accept": {"GET": "admin", "POST": "admin"},
    "api:apply": {"POST": "admin"},
    "api:withdraw": {"POST": "admin"},
    "api:hold": {"POST": "annotator"},
    "api:undo": {"GET": "annotator", "POST": "annotator"},
    "api:queue-again": {"POST": "annotator"},
    "api:predict": {"POST": "annotator"},
    "api:image-file": {"GET": "annotator"},
    "api:next": {"POST": "annotator"},
    "api:release": {"POST": "annotator"},
    "api:annotations": {"GET": "reviewer", "POST": "annotator"},
    "api:export": {"GET": "reviewer"},
    "api:region-guess": {"GET": "admin"},
    "api:source-token": {"POST": "admin", "DELETE": "admin"},
    "api:send-frames": {"POST": "camera"},
    "api:now": {"GET": "reviewer"},
    "api:frames": {"GET": "reviewer", "POST": "reviewer"},
    "api:table": {"GET": "reviewer"},
    "api:chart": {"GET": "reviewer"},
    "api:comparison": {"GET": "reviewer"},
    "api:survey-rule": {"GET": "reviewer", "PATCH": "admin"},
    "api:alerts": {"GET": "reviewer"},
    "api:alert-rules": {"GET": "admin", "POST": "admin"},
    "api:alert-rule": {"PATCH": "admin", "DELETE": "admin"},
    "api:dataset": {"GET": "admin"},
    "api:imports": {"GET": "admin", "POST": "admin"},
    "api:import": {"GET": "admin", "PATCH": "admin", "DELETE": "admin"},
    "api:import-action": {"POST": "admin"},
    "api:import-report": {"GET": "admin"},
    "api:import-report-csv": {"GET": "admin"},
    "api:import-series": {"GET": "admin"},
    "api:jobs": {"GET": "annotator"},
    "api:job-action": {"POST": "admin"},
    "api:model": {"GET": "annotator"},
    "api:recipes": {"GET": "outsider"},
    "api:models": {"GET": "reviewer", "POST": "admin"},
    "api:one-model": {"GET": "reviewer", "DELETE": "admin"},
    "api:cell": {"GET": "reviewer"},
    "api:download-model": {"GET": "reviewer"},
    "api:promote": {"POST": "admin"},
    "api:backbone": {"GET": "reviewer", "PUT": "admin"},
    "api:roll-back": {"POST": "admin"},
    "api:appointments": {"GET": "reviewer"},
    "api:runs": {"GET": "reviewer", "POST": "admin"},
    "api:run": {"GET": "reviewer"},
    "api:frozen": {"GET": "reviewer"},
    "api:run-action": {"POST": "admin"},
    "api:schedules": {"GET": "reviewer", "POST": "admin"},
    "api:schedule": {"DELETE": "admin"},
    "api:threshold": {"GET": "reviewer", "PUT": "admin"},
    "api:explain": {"POST": "annotator"},
    "api:explain-image": {"GET": "annotator"},
    "api:members": {"GET": "admin"},
    "api:member": {"PATCH": "admin", "DELETE": "admin"},
    "api:invitations": {"GET": "admin", "POST": "admin"},
    "api:invitation": {"DELETE": "admin"},
}


def allowed(visitor, least, route):
    if "camera" in (visitor, least):
        return visitor == least or (least == "anonymous" and route != "api:schema")
    return VISITORS.index(visitor) >= VISITORS.index(least)


def test_every_route_and_api_method_is_listed():
    assert {name for name, _, _ in routes()} == set(ROUTES)
    for name, _, view in routes():
        if hasattr(view, "cls"):
            assert set(view.cls().allowed_methods) - {"OPTIONS"} == set(ROUTES[name]), name


@pytest.mark.once
@pytest.mark.parametrize("visitor", [*VISITORS, "camera"])
def test_who_may_do_what(project, member, site_admin, image, trained, visitor, monkeypatch):
    # No worker is running, so nobody need wait for one.
    for module in ("errands", "packages"):
        monkeypatch.setattr(f"inference.{module}.PATIENCE", timedelta(0))
    client = APIClient()
    source = project.sources.create(name="roof")
    if visitor == "camera":
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(source=source)}")
    elif visitor != "anonymous":
        role = visitor if visitor in Role.values else None
        client.force_login(site_admin if visitor == "site admin" else member("visitor", role))
    values = {
        "slug": project.slug,
        "image_id": image.pk,
        "class_id": project.classes.first().pk,
        "source_id": source.pk,
        "rule_id": project.alert_rules.create(kind="silent").pk,
        "table": "hours",
        "chart": "calendar",
        "withdrawal_id": project.withdrawals.create(
            user=site_admin, by=site_admin, before=now()
        ).pk,
        "acceptance_id": add_acceptance(project, site_admin).pk,
        "evaluation_id": project.evaluations.create(model="live", by=site_admin).pk,
        "model": "live",
        "run_id": project.runs.create(**RUN).pk,
        "run_action": "cancel",
        "schedule_id": project.schedules.create(recipe="pca-knn", settings={}).pk,
        "import_id": project.imports.create(kind="labels", language="en").pk,
        "rendition": "view",
        "job_id": enqueue(project.pk, "embed").pk,
        "action": "cancel",
        "user_id": member("someone").pk,
        "token": invite(project=project, role=Role.ANNOTATOR),
        "uidb64": "MQ",
        "token_id": ApiToken.objects.create(user=site_admin, digest="0").pk,
        "invitation_id": project.invitations.get().pk,
    }
    for name, parameters, _ in routes():
        for method, least in ROUTES[name].items():
            with transaction.atomic():
                response = client.generic(
                    method, reverse(name, kwargs={p: values[p] for p in parameters})
                )
                transaction.set_rollback(True)
            to_login = response.get("Location", "").startswith("/accounts/login/")
            let_in = not to_login and response.status_code not in (401, 403, 404, 405)
            assert let_in == allowed(visitor, least, name), (method, name)


def test_an_image_is_not_reached_through_another_project(api, site_admin, image):
    api(site_admin).post("/api/v1/projects/", {"name": "other", "scheme": "rain"})
    assert api(site_admin).get(f"/api/v1/projects/other/images/{image.pk}/view/").status_code == 404


def test_the_openapi_schema_is_valid_and_complete(command):
    out, _, _ = command("spectacular", "--validate", "--fail-on-warn")
    assert "/api/v1/projects/{slug}/next/" in out and "scheme: bearer" in out


def test_an_unknown_route_is_an_error_like_any_other(api, annotator):
    assert "no such route" in api(annotator).get("nothing/").json()["detail"]
