"""The current code opens the release's data directory and restores its backup, and loses nothing.

Each test starts one site and has a subtest for each property, because xdist would otherwise start
the site again in each worker.
"""

import re
from datetime import UTC, datetime

import pytest

from benchmarks.fleet import free_port
from benchmarks.site import temporary_site
from tests import services
from tests.released import recording
from tests.released.comparison import find_value_differences
from tests.released.recording import ApiClient, read_fixture, read_json_fixture
from tests.released.scenario import COLORS, PROJECT_SLUGS, create_image

CREDENTIALS = read_json_fixture("credentials.json")
RANGE_LABEL_COUNT = 3
# Only the names and types of these values are compared.
UNPINNED = "|".join(
    [
        # Scores, intervals, learning curves and reports.
        r"/model/\.(score|curve)$",
        r"/models/\.\d+\.(accuracy|macro_f1|calibration_error|challenge)$",
        r"/models/\w+/\.(test|held_out)$",
        r"/threshold/\.(images|per_day|outcomes)$",
        r"/runs/\d+/\.curve$",
        r"/comparison/",
        # Model outputs, which change with each refit.
        r"\.(suggestion|confidence|unfamiliar|predictions)$",
        r"/review/\.reasons\.(contradicted|doubt|any)$",
        # The live model's version.
        r"/model/\.(number|fitted_at)$",
        r"/models/(live/|\.\d+)\.model\.(number|created_at)$",
        r"/models/\.\d+\.(images_per_second|device)$",
        # Whether a label counts as blind.
        r"\.(image|images\.\d+|examples\.\d+|before|after)\.blind$",
        r"\.(informed|saw_suggestion)$",
        r"/quality/\.people\.\d+\.(shown|blind|sway)$",
        # Jobs and their progress.
        r"/jobs/$",
        r"/(imports|runs)/(\.\d+|\d+/)\.(done|total|seconds_left)$",
        r"\.(waiting_for|fresh)$",
        # Text for people.
        r"\.(error|problem|title|summary)$",
        r"/report/(csv/\.rows)?\.\d+\.reason$",
        r"^schemes/.*\.(origin|definition|lookalikes)(_zh)?$",
        r"\.(LICENCE|sha256)\.txt$",
        # Values that depend on the clock.
        r"\.(last_login|used_on|age_seconds)$",
    ]
)
# These lists may gain items, and change their order.
GROWING = r"^(schemes|recipes|operations/log)/$|^recipes/.*\.(settings|choices)$|/(alerts|models)/$"
# These follow from the live model's outputs, so each refit can add or remove them.
MODEL_FLAG_REASONS = ("contradicted", "doubt")


def remove_model_flags(value):
    if isinstance(value, list):
        return [remove_model_flags(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "flags" in value:
        flags = [flag for flag in value["flags"] if flag["reason"] not in MODEL_FLAG_REASONS]
        value = value | {"flags": flags}
    return {key: remove_model_flags(item) for key, item in value.items()}


def remove_reviewed_test_images(dataset):
    """Return a parsed `dataset/` zip without the test images that a reviewer labeled.

    The zip includes those only if their labels count as blind.
    """
    manifest = dataset["manifest.csv"]
    removed = [
        row for row in manifest["rows"] if (row["split"], row["basis"]) == ("test", "reviewed")
    ]
    names, hashes = ({row[key] for row in removed} for key in ("file", "sha256"))
    return {name: member for name, member in dataset.items() if name not in names} | {
        "manifest.csv": manifest | {"rows": [x for x in manifest["rows"] if x not in removed]},
        "votes.jsonl": [vote for vote in dataset["votes.jsonl"] if vote["sha256"] not in hashes],
    }


def remove_unpinned_items(responses):
    return {
        path: remove_reviewed_test_images(body) if "/dataset/" in path else remove_model_flags(body)
        for path, body in responses.items()
    }


def assert_responses_match(site_admin, recorded):
    current = remove_unpinned_items(recording.fetch_responses(site_admin, recorded))
    differences = [
        difference
        for path, body in remove_unpinned_items(recorded).items()
        for difference in find_value_differences(
            body, current[path], path, unpinned=UNPINNED, growing=GROWING
        )
    ]
    assert not differences, "\n".join(differences[:40])


def get_decisions(responses):
    """Return each project's active model, and each image's verdict, split and group."""
    return {
        slug: {
            "active_model": [
                each["model"]["address"]
                for each in responses[f"projects/{slug}/models/"]
                if each["in_charge"]
            ],
            **{
                row["id"]: [row[key] for key in ("label", "basis", "state", "split", "group")]
                for row in responses[f"projects/{slug}/export/?format=csv"]["rows"]
            },
        }
        for slug in PROJECT_SLUGS
    }


def trigger_label_jobs(project):
    """Save a label and undo it, which starts every job that depends on the project's labels."""
    image = project.get("images/?split=train&state=labelled&sort=oldest&limit=1")["images"][0]
    answer = {"image": image["id"], "label": image["label"], "review": True, "client_id": "trigger"}
    project.post("annotations/", answer)
    project.post("undo/", {"client_id": "trigger"})


def check_recorded_state(site, subtests):
    """Compare the running `site`, which holds the release's data, with what the release gave."""
    with subtests.test("API responses and exports"):
        site_admin = ApiClient(site.url, CREDENTIALS["tokens"]["site-admin"])
        assert_responses_match(site_admin, read_json_fixture("responses.json"))

    with subtests.test("tokens"):
        for username in ("reviewer", "annotator"):
            client = ApiClient(site.url, CREDENTIALS["tokens"][username])
            assert client.get("me/")["username"] == username
        with pytest.raises(RuntimeError, match="gave 401"):
            ApiClient(site.url, CREDENTIALS["tokens"]["former-annotator"]).get("me/")

    with subtests.test("invitation"):
        invitation = recording.create_session().get(site.url + CREDENTIALS["invitation_path"])
        assert invitation.status_code == 200
        assert 'type="password"' in invitation.text

    with subtests.test("password and pages"):
        session = recording.log_in(site.url, "site-admin", recording.PASSWORD)
        assert session
        pages = read_json_fixture("interfaces.json")["pages"]
        # This page waits for a worker, which takes seconds to import torch.
        pages.remove("/projects/clouds/images/1/explain/")
        assert recording.get_page_statuses(session, site.url, pages) == dict.fromkeys(pages, 200)


def check_background_jobs(site, subtests):
    """Run the jobs that follow new labels and a new frame, and check what they change."""
    recorded = read_json_fixture("responses.json")
    site_admin = ApiClient(site.url, CREDENTIALS["tokens"]["site-admin"])
    started_at = datetime.now(UTC)
    for slug in PROJECT_SLUGS:
        trigger_label_jobs(site_admin.for_project(slug))
    camera = ApiClient(site.url, CREDENTIALS["camera_token"])
    frame = {"new.jpg": create_image(9999, COLORS[1])}
    (outcome,) = camera.post_files("frames/", frame, captured_at="2024-03-28T12:30:00Z")["files"]
    recording.wait_for_jobs(site_admin)
    paths = [path for path in recorded if path.endswith(("/models/", "/export/?format=csv"))]
    current = recording.fetch_responses(site_admin, paths)
    new_frame = current["projects/station/export/?format=csv"]["rows"].pop()

    with subtests.test("jobs change no verdict, split, group or active model"):
        for slug in PROJECT_SLUGS:
            jobs = site_admin.get(f"projects/{slug}/jobs/")
            assert max(datetime.fromisoformat(job["touched_at"]) for job in jobs) > started_at
        assert list(find_value_differences(get_decisions(recorded), get_decisions(current))) == []

    with subtests.test("labels by time range are no longer scored"):
        evaluation = site_admin.get("projects/rain/models/live/evaluation/")
        released = recorded["projects/rain/model/"]["score"]
        notes = " ".join(evaluation["notes"])
        excluded_count = sum(map(int, re.findall(r"in training: (\d+)", notes)))
        assert evaluation["count"] + excluded_count == released["count"] - RANGE_LABEL_COUNT

    with subtests.test("hour groups give a provisional score"):
        assert (
            "both test and training"
            in site_admin.get("projects/station/model/")["score"]["notes"][0]
        )

    with subtests.test("a new frame is classified from the stored embeddings"):
        assert int(new_frame["id"]) == outcome["id"]
        assert (new_frame["source"], new_frame["suggestion"]) == ("mast", "cloudy")


def run_web_server(site):
    """Return a context manager that serves `site` without workers, which saves their start-up."""
    port = free_port()
    site.url = f"http://127.0.0.1:{port}"
    command = [*site.program, "web", "--bind", f"127.0.0.1:{port}", "--processes", "1"]
    return services.running(command, port, env=site.env, cwd=site.folder)


@pytest.fixture
def site_environment(released_weights, compiled):
    return {"SKYSITE_WEIGHTS_DIR": str(released_weights), "SKYSITE_CACHE_DIR": str(compiled)}


@pytest.fixture
def site(site_environment):
    """An empty site on the database that the environment names."""
    with temporary_site(**site_environment) as empty_site:
        yield empty_site


@pytest.mark.once
def test_released_data_directory_opens(site_environment, subtests):
    with temporary_site(**site_environment, DATABASE_URL="") as site:
        recording.extract_tar(read_fixture("data-directory.tar"), site.folder / "data")

        site.start()

        check_recorded_state(site, subtests)
        check_background_jobs(site, subtests)
        assert site.run("audit").stdout == ""


@pytest.mark.either
def test_released_backup_restores(site, subtests):
    (released_path := site.folder / "released.tar").write_bytes(read_fixture("backup.tar"))

    site.run("restore", released_path)

    with subtests.test("a new backup has the released format"):
        site.run("backup", new_path := site.folder / "new.tar")
        recorded, current = map(recording.describe_backup, (released_path, new_path))
        assert recorded["has_original"]
        assert list(find_value_differences(recorded, current)) == []
    if site.env["DATABASE_URL"]:
        site.start()
        check_recorded_state(site, subtests)
        check_background_jobs(site, subtests)
    else:
        # On SQLite, the test of the data directory runs the jobs on the same rows.
        with run_web_server(site):
            check_recorded_state(site, subtests)
    assert site.run("audit").stdout == ""
