import numpy as np
import pytest
from scipy import stats

from benchmarks.auto_accept import WORLDS, simulate
from benchmarks.site import read_csv
from labeling.models import Annotation, Image
from labeling.splits.supplied import SplitRule
from tests.frames import create_frames, label_by_directory
from tests.models import add_poor_model
from tests.pictures import colour_of
from training.auto import thresholds
from training.auto.thresholds import Evidence, Promise


def search(truth, groups=None, confidence=0.98):
    """On a model that calls everything class 0."""
    chances = np.tile([confidence, 1 - confidence], (len(truth), 1))
    alone = np.ones(len(truth), bool) if groups is None else np.diff(groups, prepend=-1) > 0
    return thresholds.search(
        Evidence(chances, np.array(truth), alone), 0, Promise(0.95, 0.2, ()), [0.5]
    )


def test_the_test_is_the_exact_binomial_one():
    for count in (62, 63, 97, 98, 200, 1000):
        for wrong in (0, 1, 2, 4, 5, 38, 39):
            passes = stats.binomtest(wrong, count, 0.05, alternative="less").pvalue <= 0.04
            assert (search([1] * wrong + [0] * (count - wrong)).threshold is not None) == passes


def test_near_copies_count_once_and_it_says_how_many_more_are_needed():
    found = search([0] * 300, groups=np.repeat(np.arange(30), 10))
    assert found.threshold is None and 33 <= found.more <= 45


def test_one_large_wrong_group_is_not_outvoted():
    assert search([0] * 200 + [1] * 50, groups=[*range(200), *[200] * 50]).threshold is None


@pytest.mark.parametrize("abnormal", [0, 2, 20])
def test_always_normal_does_not_pass(abnormal):
    truth = np.array([1] * abnormal + [0] * max(100, 49 * abnormal))
    chances, promise = np.tile([0.98, 0.02], (len(truth), 1)), Promise(0.9, 0.2, (0, 1))
    sequence = thresholds.plan(chances, 0, promise, len(truth))
    found = thresholds.search(
        Evidence(chances, truth, np.ones(len(truth), bool)), 0, promise, sequence
    )
    assert (found.threshold, found.buries) == (None, 1)


def simulations(name):
    return [simulate(next(w for w in WORLDS if w.name == name), seed) for seed in range(200)]


@pytest.mark.once
@pytest.mark.long
def test_the_promise_holds_and_settles_half_of_what_it_could():
    runs = simulations("A middling model, overconfident")
    assert sum(run.missed for run in runs) <= 15
    assert sum(run.settled for run in runs) >= 0.5 * sum(run.possible for run in runs)


@pytest.mark.once
@pytest.mark.long
def test_rare_long_runs_of_mistakes_do_not_break_the_promise():
    runs = simulations("A good model, blind to rare long runs")
    assert sum(run.missed for run in runs) <= 15 and any(run.settled for run in runs)


@pytest.fixture
def accepted(project, add_images, api, annotator, admin, work):
    """Some seventy-five blind test labels, 24 training labels, and the rest accepted at 80%."""
    project.test_share = 0.5
    project.save()
    images, client = add_images(150), api(admin)
    training = [image for image in images if image.side == "train"]
    chosen = [i for i in images if i.side == "test"][1:] + training[:24]
    api(annotator).post(
        "annotations/", [{"image": i.pk, "label": colour_of(i.path)} for i in chosen]
    )
    work()
    strict = client.post("auto-accept/", {}).json()
    assert all(row["more"] and not row["images"] for row in strict["classes"])
    assert client.post(f"auto-accept/{strict['id']}/apply/").status_code == 400
    proposal = client.post("auto-accept/", {"precision": 0.8, "buried": 0.3}).json()
    assert all(row["images"] for row in proposal["classes"])
    work()
    assert not project.verdicts.filter(basis="auto").exists()
    client.post(f"auto-accept/{proposal['id']}/apply/")
    work()
    return proposal


def automatic(project):
    return project.images.filter(verdict__basis="auto")


def test_accepted_images_are_marked_audited_and_never_learnt_from(project, accepted, api, admin):
    rows = [
        row
        for row in read_csv(api(admin).get("export/").getvalue().decode())
        if row["basis"] == "auto"
    ]
    assert len(rows) == sum(each["images"] for each in accepted["classes"]) > 30
    assert all(row["split"] == "train" and row["label"] == colour_of(row["path"]) for row in rows)
    assert api(admin).get("model/").json()["training_labels"] == 24
    drawn = automatic(project).filter(lot__lt=0.05).values_list("pk", flat=True)
    assert drawn and set(api(admin).ids(reason="audit")) == set(drawn)
    assert "In force" in api(admin).get("/projects/sky/auto-accept/").text


def test_a_person_outranks_it_and_an_admin_withdraws_it(project, accepted, api, annotator, admin):
    image, count = automatic(project).first(), automatic(project).count()
    api(annotator).answer(image, "unusable")
    assert automatic(project).count() == count - 1
    assert api(admin).post(f"auto-accept/{accepted['id']}/withdraw/").json()["state"] == "withdrawn"
    assert not automatic(project).exists() and project.slots.count() >= count - 1
    assert Annotation.objects.filter(origin="auto").count() == count


def test_a_failed_audit_withdraws_that_class(project, accepted, api, admin, work):
    api(admin).set(audit_rate=0.5)
    for pk in api(admin).ids(reason="audit", label="red", basis="auto")[:3]:
        api(admin).answer(Image(pk=pk), "unusable", review=True)
    work()
    assert set(automatic(project).values_list("verdict__label__key", flat=True)) == {
        "green",
        "blue",
    }
    assert api(admin).get("auto-accept/").json()[0]["classes"][0]["ended"] == "audit"


def test_losing_the_test_labels_withdraws_everything(project, accepted, api, admin, work):
    api(admin).post("withdrawals/", {"username": "annotator"})
    work()
    assert not automatic(project).exists()


def test_the_frozen_model_is_kept_and_a_newer_one_that_differs_withdraws(
    project, accepted, add_images, api, admin, work
):
    for image in [each for each in add_images(40, start=150) if each.side == "train"][:6]:
        api(admin).label(image, colour_of(image.path))
        work()
    assert project.model_versions.filter(number=accepted["model"]).exists()
    reds = automatic(project).filter(verdict__label__key="red")
    turned = project.verdicts.filter(label__key="red", image__side="train").exclude(basis="auto")
    assert reds.exists()
    api(admin).post(
        "annotations/", [{"image": v.pk, "label": "blue", "review": True} for v in turned]
    )
    work()
    assert not reds.exists() and automatic(project).exists()


def test_a_project_with_acceptances_can_be_deleted(project, accepted, api, admin, work):
    api(admin).post(f"auto-accept/{accepted['id']}/withdraw/")
    api(admin).delete("?confirm=sky")
    work()
    assert not type(project)._base_manager.exists()


def test_unusable_test_images_count_against_it(project, accepted, api, annotator, work):
    for image in project.images.filter(side="test", verdict__label__key="red")[:6]:
        api(annotator).answer(image, "unusable")
    work()
    assert set(automatic(project).values_list("verdict__label__key", flat=True)) == {
        "green",
        "blue",
    }


def test_it_accepts_only_the_images_that_it_was_proposed_for(
    project, accepted, add_images, api, admin, work
):
    api(admin).post(f"auto-accept/{accepted['id']}/withdraw/")
    unread = add_images(20, start=150)
    assert (
        "no field “precison”" in api(admin).post("auto-accept/", {"precison": 0.8}).json()["detail"]
    )
    again = api(admin).post("auto-accept/", {"precision": 0.8, "buried": 0.3}).json()
    work()
    api(admin).post(f"auto-accept/{again['id']}/apply/")
    work()
    assert automatic(project).count() == sum(row["images"] for row in again["classes"]) > 0
    assert not automatic(project).filter(pk__in=[image.pk for image in unread]).exists()


TERMS = {"precision": 0.7, "buried": 0.4}


def propose(client, **terms):
    return client.post("auto-accept/", TERMS | terms).json()


def test_significance_levels_of_all_proposals_add_up_to_the_risk():
    total = sum(map(thresholds.get_alpha, range(1, 100_000)))

    assert 0.0499 < total <= thresholds.RISK


def test_only_new_proposals_that_could_pass_use_up_risk(project, accepted, api, admin):
    client = api(admin)
    client.post(f"auto-accept/{accepted['id']}/withdraw/")
    untestable = {"precision": 0.999}

    proposals = [propose(client, **terms) for terms in ({}, {}, untestable, {"precision": 0.6})]

    assert accepted["classes"][0]["alpha"] == 0.04
    alphas = [each["classes"][0]["alpha"] for each in proposals]
    assert alphas == pytest.approx([0.005, 0.005, 0.01 / 6, 0.01 / 6])


def test_proposal_counts_what_is_accepted_under_another_model(project, accepted, api, admin, work):
    client, poor = api(admin), add_poor_model(project)
    client.post(f"auto-accept/{accepted['id']}/withdraw/")
    work()
    client.post(f"models/{poor.number}/promote/")
    work()

    proposal = propose(client)
    client.post(f"auto-accept/{proposal['id']}/apply/")
    work()

    red, green, blue = proposal["classes"]
    assert (red["images"], green["images"]) == (0, 0)
    assert red["held_back"] > 0
    assert automatic(project).count() == blue["images"] > 0


def test_proposal_expires_when_active_model_changes(project, accepted, api, admin, work):
    client, poor = api(admin), add_poor_model(project)
    client.post(f"auto-accept/{accepted['id']}/withdraw/")
    work()
    proposal = propose(client)

    client.post(f"models/{poor.number}/promote/")

    assert "Propose again" in client.post(f"auto-accept/{proposal['id']}/apply/").json()["detail"]


def test_activating_another_model_warns_of_automatic_labels(project, accepted, api, admin, work):
    client, poor = api(admin), add_poor_model(project)
    work()
    address, count = f"/projects/sky/models/{poor.number}/promote/", automatic(project).count()

    assert f"Images with an automatic label: {count}." in client.post(address).text
    assert not project.appointments.exists()
    client.post(address, {"confirm": ""}, "multipart")
    work()

    rows = client.get("auto-accept/").json()[0]["classes"]
    assert sum(row["tally"]["withdrawn"] for row in rows) == count - automatic(project).count() > 0


def test_proposal_asks_for_days_where_labels_would_not_help(project, add, api, admin, work):
    files = create_frames(4, prefix="train/") | create_frames(6, first_day=5, prefix="test/")
    add(files, split_rule=SplitRule("folders"))
    label_by_directory(project, project.images.exclude(day="2024-03-04"))
    work()

    proposal, score = propose(api(admin)), api(admin).get("model/").json()["score"]

    assert (proposal["blind_labels"], proposal["test_labels"]) == (score["count"], score["groups"])
    assert all(
        "More labels on the same days won't help" in e["advice"] for e in proposal["classes"]
    )
