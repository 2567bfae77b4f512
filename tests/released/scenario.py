"""The data in the fixtures: synthetic images, and the API requests that label them."""

import io
import json
import time
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from tests.released.recording import PASSWORD, ApiClient, parse_csv, wait_for_jobs

COLORS = [(200, 60, 60), (60, 200, 60), (60, 60, 200)]
CLOUD_CLASSES = ["cumulus", "stratus", "cirrus"]
STATION_CLASSES = ["clear", "cloudy", "overcast"]
RAIN_CLASSES = ["none", "light", "moderate"]
PROJECT_SLUGS = ["clouds", "consensus", "station", "rain"]
ROLES = {
    "project-admin": "admin",
    "reviewer": "reviewer",
    "annotator": "annotator",
    "second-annotator": "annotator",
    "former-annotator": "annotator",
}


def create_image(seed, color, quality=75):
    """Return a JPEG of smooth noise around `color`. Different seeds are not near-duplicates."""
    noise = np.random.default_rng(seed).integers(-55, 55, (8, 8, 1))
    image = Image.fromarray((noise + color).astype(np.uint8))
    output = io.BytesIO()
    image.resize((32, 24), Image.Resampling.BICUBIC).save(
        output, "JPEG", quality=quality, optimize=True
    )
    return output.getvalue()


def create_zip(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def create_cloud_images():
    """Return 60 untimed images, three near-duplicates and one exact duplicate, by path."""
    files = {
        f"{CLOUD_CLASSES[n % 3]}/{n:02}.jpg": create_image(n, COLORS[n % 3]) for n in range(60)
    }
    for n in range(3):
        files[f"{CLOUD_CLASSES[n]}/副本 {n}.jpg"] = create_image(n, COLORS[n], quality=85)
    return files | {"cumulus/duplicate.jpg": files["cumulus/00.jpg"]}


def create_probe_images():
    """Return two images of each class, and one between each pair, for comparing predictions."""
    mixtures = [(2 * np.array(COLORS[n]) + COLORS[n - 1]) // 3 for n in range(3)]
    return {
        f"probe-{n}.jpg": create_image(9000 + n, color)
        for n, color in enumerate([*COLORS, *COLORS, *mixtures])
    }


def get_true_label(row):
    return row["path"].partition("/")[0]


def get_other_label(row):
    return CLOUD_CLASSES[CLOUD_CLASSES.index(get_true_label(row)) - 1]


def list_images(client, **filters):
    """Return the rows of the CSV export whose columns equal `filters`, with integer ids."""
    rows = parse_csv(client.send_request("GET", "export/").content)["rows"]
    return [row | {"id": int(row["id"])} for row in rows if filters.items() <= row.items()]


def label_images(client, rows, get_label=get_true_label, **fields):
    body = [{"image": row["id"], "label": get_label(row), **fields} for row in rows]
    client.post("annotations/", body)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} is still false after {timeout} s")
        time.sleep(0.2)


class Scenario:
    """Fills an empty site, and keeps the credentials that it creates."""

    def __init__(self, site, webhook_url):
        self.site, self.webhook_url = site, webhook_url
        self.tokens, self.camera_token, self.invitation_path = {}, "", ""
        self.recipe_model = None
        self.add_user("site-admin", "--admin")
        site.start()
        self.site_admin = ApiClient(site.url, self.tokens["site-admin"])

    def add_user(self, username, *options):
        command = ("adduser", username, *options, "--password-stdin", "--token")
        self.tokens[username] = self.site.run(*command, stdin=PASSWORD).stdout.strip()

    def add_member(self, slug, username):
        membership = ("--project", slug, "--role", ROLES[username])
        if username in self.tokens:
            self.site.run("adduser", username, *membership)
        else:
            self.add_user(username, *membership)
        return ApiClient(self.site.url, self.tokens[username]).for_project(slug)

    def create_project(self, slug, **fields):
        self.site_admin.post("projects/", {"slug": slug, "name": slug.title(), **fields})
        return self.site_admin.for_project(slug)

    def wait_for_jobs(self):
        wait_for_jobs(self.site_admin, idle_seconds=1)

    def run_import(self, client, kind, name, content, source="", **options):
        fields = {"kind": kind, "apply": "true", "source": source, "options": json.dumps(options)}
        path = f"imports/{client.post_files('imports/', {name: content}, **fields)['id']}/"
        wait_until(lambda: not client.get(path)["active"])
        if (result := client.get(path))["state"] != "done":
            raise RuntimeError(f"The import of {name} didn't finish: {result}")
        return path

    def create_clouds_project(self):
        """Untimed images with every kind of annotation, class changes, and an active recipe."""
        self.create_project("clouds", classes=[*CLOUD_CLASSES, "heap", "haze"], test_share=0.3)
        admin, reviewer, annotator, second_annotator, former_annotator = (
            self.add_member("clouds", username) for username in ROLES
        )
        self.run_import(admin, "images", "clouds.zip", create_zip(create_cloud_images()))
        admin.post("sources/", {"name": "handheld"})
        class_ids = {each["key"]: each["id"] for each in admin.get("classes/")}
        edits = {"name_zh": "积云", "abbreviation": "Cu", "definition": "Dense, with sharp edges."}
        admin.send_json("PATCH", f"classes/{class_ids['cumulus']}/", edits)
        test, train = (list_images(admin, split=split) for split in ("test", "train"))

        def take_rows(count):
            return [train.pop(0) for _ in range(count)]

        imported = take_rows(12) + test[:5]
        table = "".join(f"{row['path']},{get_true_label(row)}\n" for row in imported)
        self.run_import(admin, "labels", "labels.csv", f"path,label\n{table}absent.jpg,cirrus\n")
        tasks = []
        for row in take_rows(2):
            result = [{"type": "choices", "value": {"choices": [get_true_label(row)]}}]
            tasks.append(
                {
                    "data": {"image": row["path"]},
                    "annotations": [{"completed_by": 1, "result": result}],
                    "predictions": [{"model_version": "baseline", "score": 0.75, "result": result}],
                }
            )
        self.run_import(admin, "labels", "tasks.json", json.dumps(tasks))
        row = take_rows(1)[0]
        table = f"path,label\n{row['path']},{get_other_label(row)}\n"
        admin.post(self.run_import(admin, "labels", "withdrawn.csv", table) + "withdraw/")

        mislabeled, *correct = test[5:-2]
        label_images(annotator, correct, seconds=2.5)
        label_images(annotator, [mislabeled], get_other_label)
        reviewed = take_rows(4)
        shown = {"label": "cumulus", "confidence": 0.625}
        label_images(annotator, reviewed[:3], shown=shown, seconds=1.25)
        label_images(annotator, reviewed[3:], get_other_label)
        label_images(reviewer, reviewed, review=True, comment="See the guide. 见指南")
        label_images(annotator, take_rows(3), bulk=True)
        label_images(annotator, take_rows(1), client_id="undone")
        annotator.post("undo/", {"client_id": "undone"})
        label_images(annotator, returned := take_rows(1))
        decision = {"kind": "return", "review": True, "comment": "Check the cloud base."}
        reviewer.post("annotations/", {"image": returned[0]["id"], **decision})
        for kind in ("skip", "unusable", "ask"):
            answer = {"image": take_rows(1)[0]["id"], "kind": kind, "comment": f"={kind}"}
            annotator.post("annotations/", answer)
        annotator.post("feedback/", {"read": [annotator.get("feedback/")[0]["id"]]})
        reviewer.send_json("PUT", f"images/{reviewed[0]['id']}/pin/")
        question = second_annotator.get("practice/")["image"]
        second_annotator.post("practice/", {"image": question["id"], "label": "stratus"})

        label_images(former_annotator, take_rows(2))
        withdrawal = admin.post("withdrawals/", {"username": "former-annotator"})
        admin.post(f"withdrawals/{withdrawal['id']}/restore/")
        admin.post("withdrawals/", {"username": "former-annotator"})
        former_id = self.site_admin.get("people/?name=former-annotator")[0]["id"]
        self.site_admin.send_json("PATCH", f"people/{former_id}/", {"active": False})

        label_images(annotator, take_rows(1), lambda _row: "haze")
        admin.post(f"classes/{class_ids['haze']}/retire/")
        cumulus = next(row for row in train if get_true_label(row) == "cumulus")
        train.remove(cumulus)
        label_images(annotator, [cumulus], lambda _row: "heap")
        admin.post(f"classes/{class_ids['heap']}/merge/", {"into": "cumulus"})
        admin.send_json("DELETE", f"images/{take_rows(1)[0]['id']}/")
        self.wait_for_jobs()

        recipe = {"recipe": "pca-svm", "settings": {"components": 6, "side": 8}}
        run_path = f"runs/{admin.post('runs/', recipe | {'promote': True})['id']}/"
        wait_until(lambda: admin.get(run_path)["finished_at"])
        self.wait_for_jobs()
        self.recipe_model = admin.get(run_path)["model"]
        mistakes = reviewer.get(f"models/{self.recipe_model}/images/")["images"]
        if mislabeled["id"] not in [mistake["image"] for mistake in mistakes]:
            raise RuntimeError(f"Image {mislabeled['id']} isn't among the mistakes: {mistakes}")
        label_images(reviewer, [mislabeled], review=True)
        admin.send_json("PUT", f"classes/{class_ids['cirrus']}/threshold/", {"threshold": 0.4})
        # No every_hours: it would start a run in the tests, once that time has passed.
        admin.post("schedules/", recipe | {"after_verdicts": 500})
        self.invitation_path = urlsplit(
            admin.post("invitations/", {"role": "reviewer"})["link"]
        ).path
        account = {"email": "reviewer@example.org", "password": PASSWORD}
        ApiClient(self.site.url, self.tokens["reviewer"]).send_json("PUT", "me/", account)
        self.site_admin.post("tokens/", {"name": "nightly export"})
        self.wait_for_jobs()

    def create_consensus_project(self, model_zip):
        """Two opinions per image, check questions, and a model loaded from `model_zip`."""
        admin = self.create_project("consensus", classes=CLOUD_CLASSES)
        reviewer, annotator, second_annotator = (
            self.add_member("consensus", username)
            for username in ("reviewer", "annotator", "second-annotator")
        )
        settings = {"opinions": 2, "blind": True, "confirm_tests": True, "audit_rate": 0.1}
        admin.send_json("PATCH", "", settings | {"strategy": "more-of", "sought": "cirrus"})
        files = {
            f"{CLOUD_CLASSES[n % 3]}/{n}.jpg": create_image(100 + n, COLORS[n % 3])
            for n in range(15)
        }
        admin.post_files("images/", files, paths=list(files))
        admin.post_files("models/", {"model.zip": model_zip})
        self.wait_for_jobs()
        rows = list_images(admin)
        label_images(annotator, rows[:8])
        label_images(second_annotator, rows[:6])
        label_images(second_annotator, rows[6:7], get_other_label)
        label_images(reviewer, rows[8:10], review=True)
        admin.send_json("PATCH", "", {"check_rate": 0.5})
        check_rows = {row["id"]: row for row in rows[8:10]}
        for _attempt in range(50):
            leased_ids = [each["id"] for each in annotator.post("next/", {"count": 4})["images"]]
            if checks := [check_rows[each] for each in leased_ids if each in check_rows]:
                label_images(annotator, checks[:1])
                break
            annotator.post("release/", {"images": leased_ids})
        reviewer.post("review/next/", {"count": 1})
        self.wait_for_jobs()

    def create_station_project(self):
        """Frames in hour groups, with standing auto verdicts, a camera token and an alert."""
        admin = self.create_project("station", classes=STATION_CLASSES, test_share=0.6)
        annotator = self.add_member("station", "annotator")
        region = {"shape": "circle", "left": 0.125, "top": 0, "right": 0.875, "bottom": 1}
        position = {"latitude": 59.9, "longitude": 10.7}
        admin.post(
            "sources/", {"name": "roof", "timezone": "Europe/Oslo", "region": region} | position
        )
        admin.send_json("PATCH", "survey-rule/", {"clear_share": 0.75})
        files = {}
        # The frames span the start of daylight saving time, at 02:00 on 31 March.
        for n in range(130):
            local_time = datetime(2024, 3, 28) + timedelta(hours=n + (n >= 74))  # noqa: DTZ001
            name = f"{STATION_CLASSES[n // 4 % 3]}/{local_time:%Y%m%d_%H%M%S}.jpg"
            files[name] = create_image(1000 + n, COLORS[n // 4 % 3])
        admin.post_files("images/", files, paths=list(files), source="roof")
        training = list_images(admin, split="train")
        seeds = [
            row
            for key in STATION_CLASSES
            for row in [each for each in training if get_true_label(each) == key][:6]
        ]
        label_images(annotator, list_images(admin, split="test") + seeds)
        self.wait_for_jobs()
        proposal = admin.post("auto-accept/", {"precision": 0.8, "buried": 0.3})
        admin.post(f"auto-accept/{proposal['id']}/apply/")
        self.wait_for_jobs()

        source = admin.post("sources/", {"name": "mast", "region": region, "stale_minutes": 30})
        self.camera_token = admin.post(f"sources/{source['id']}/token/")["token"]
        recipients = {"emails": ["alerts@example.org"], "webhook": self.webhook_url}
        rule = {"kind": "class", "source": "mast", "classes": ["overcast"], "frames": 2}
        admin.post("alert-rules/", rule | recipients)
        camera, now = ApiClient(self.site.url, self.camera_token), datetime.now(UTC)
        for n, color in enumerate([COLORS[2], COLORS[2], COLORS[0], COLORS[0]]):
            captured_at = (now - timedelta(minutes=4 - n)).isoformat(timespec="seconds")
            frame = {f"frame-{n}.jpg": create_image(2000 + n, color)}
            camera.post_files("frames/", frame, captured_at=captured_at)

        def count_sent_deliveries():
            deliveries = [each for alert in admin.get("alerts/") for each in alert["deliveries"]]
            return sum(bool(delivery["sent_at"]) for delivery in deliveries)

        wait_until(lambda: count_sent_deliveries() == 4)
        self.wait_for_jobs()

    def create_rain_project(self):
        """Frames in hour groups and then day groups, labeled by time range and by a gauge."""
        admin = self.create_project("rain", scheme="rain", test_share=0.4)
        reviewer, annotator = (self.add_member("rain", name) for name in ("reviewer", "annotator"))
        settings = {"timezone": "Asia/Shanghai", "latitude": 31.2, "longitude": 121.5}
        source = admin.post("sources/", {"name": "yard", **settings})
        for days in (range(1, 15), range(15, 21)):
            files = {
                f"{RAIN_CLASSES[day % 3]}/202407{day:02}_{clock}.jpg": create_image(
                    3000 + 10 * day + index, COLORS[day % 3]
                )
                for day in days
                for index, clock in enumerate(["120000", "133000"][: 1 + (day < 4 or day > 14)])
            }
            admin.post_files("images/", files, paths=list(files), source="yard")
        # The project has no labels yet, so these frames have no suggestion.
        test = list_images(admin, split="test")
        frames = [row for row in test if row["captured_at"] >= "2024-07-04"]
        for row in frames[:1] + frames[-2:]:
            time_range = {"since": row["captured_at"], "until": row["captured_at"]}
            reviewer.post(
                f"sources/{source['id']}/frames/", time_range | {"label": get_true_label(row)}
            )
        # 1.2 mm/h on 1 July, 6 mm/h on 2 July, and no rain on 3 July.
        start, lines = datetime(2024, 7, 1, tzinfo=UTC), ["time,rain_mm"]
        for n in range(3 * 288):
            timestamp = start + timedelta(minutes=5 * n)
            lines.append(f"{timestamp:%Y-%m-%d %H:%M},{[0.1, 0.5, 0][n // 288]}")
        self.run_import(admin, "gauge", "gauge.csv", "\n".join(lines), source="yard", tip_mm=0.1)
        label_images(annotator, list_images(admin, state="open"))
        self.wait_for_jobs()
