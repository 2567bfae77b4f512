"""How many queries each page and route takes. None may take more as the project grows."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.routes import addresses
from tests.pictures import colour_of

pytestmark = pytest.mark.once
# With the two that find the session and its user.
PINNED = """
    account=3 actions=3 alerts=10 api:account=2 api:actions=3 api:alert-rules=4 api:alerts=4
    api:annotations=4 api:appointments=4 api:auto-accept=18 api:backbone=4 api:cell=11
    api:classes=4 api:comparison=21 api:evaluation=4 api:evaluations=4 api:feedback=7 api:frozen=4
    api:guide=7 api:image=9 api:images=7 api:import=4 api:import-report=6 api:import-series=7
    api:imports=4 api:invitations=5 api:jobs=4 api:look-alikes=12 api:members=4 api:model=9
    api:model-evaluation=13 api:models=16 api:now=6 api:one-model=16 api:operations=8 api:people=3
    api:practice=6 api:project=11 api:projects=3 api:quality=7 api:recipes=2 api:region-guess=6
    api:review=6 api:run=5 api:runs=5 api:schedules=4 api:schema=2 api:schemes=2 api:sources=4
    api:survey-rule=5 api:table=10 api:threshold=16 api:tokens=3 api:undo=8 api:withdrawals=4
    auto-accept=33 cell=17 classes=12 dataset=9 delete-project=11 evaluation=8 explain=15 export=10
    feedback=10 grid=12 healthz=1 image=16 import=10 import-chart=7 imports=9 label=12 login=3
    members=9 model=27 models=33 new-project=2 operations=10 password_change=2 password_reset=2
    people=6 practice=12 project=25 project-status=21 projects=5 quality=10 review=17 run=8
    settings=9 source=12 station=17 station-now=8 stations=10 threshold=23 train=9 try=14
    withdrawals=8
"""
QUERIES = {name: int(count) for name, count in re.findall(r"(\S+)=(\d+)", PINNED)}


def counted(request):
    with CaptureQueriesContext(connection) as captured:
        response = request()
    return len(captured) if response.status_code < 300 and not response.streaming else None


def test_no_page_takes_more_for_a_larger_project(
    furnished, api, site_admin, annotator, add_images, work
):
    client, every = api(site_admin), addresses(furnished)

    def counts():
        for address in every.values():
            client.get(address)
        found = {name: counted(lambda a=address: client.get(a)) for name, address in every.items()}
        return {name: count for name, count in found.items() if count}

    assert counts() == QUERIES
    answers = [{"image": each.pk, "label": colour_of(each.path)} for each in add_images(20, 100)]
    assert api(annotator).post("annotations/", answers[:15]).status_code == 201
    work()
    assert {name: count for name, count in counts().items() if count > QUERIES[name]} == {}


@pytest.mark.parametrize("count", [1, 8])
def test_a_label_takes_few(untested, trained, api, annotator, count):
    client = api(annotator)
    assert counted(lambda: client.post("next/", {"count": count})) <= 15
    answers = [{"image": each["id"], "label": "red"} for each in client.next(count)]
    assert counted(lambda: client.post("annotations/", answers)) == 18 + count
