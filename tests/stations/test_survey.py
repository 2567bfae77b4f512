from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from astral import Observer, moon, sun
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.site import read_csv
from labeling.projects import create_project
from labeling.stations import sky
from tests.labeling.test_gauge import LIMITS, START, by_interval, table, tips


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def every(minutes, start, end, key):
    start, step = at(start), timedelta(minutes=minutes)
    return [(start + n * step, key) for n in range((at(end) - start) // step)]


@pytest.fixture
def project(db):
    return create_project(name="Sky", scheme="night-sky")


@pytest.fixture
def rows(api, reviewer):
    def run(source, name, **period):
        response = api(reviewer).get(f"sources/{source.pk}/tables/{name}/", period)
        assert response.status_code == 200, response.json()
        return response.json()["rows"]

    return run


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_a_worked_case_with_midnight_a_change_of_the_clocks_and_a_gap(project, film, rows, work):
    """Berlin's clocks go forward at 01:00 UTC on 31 March 2024. All times here are UTC.

    In these days the sun is up from about 04:50 to 17:35, and below -18° from 19:40 to 02:40.
    """
    berlin = project.sources.create(
        name="berlin", timezone="Europe/Berlin", latitude=52.52, longitude=13.405
    )
    spells = [
        ("2024-03-28T23:00", "2024-03-29T18:00", "overcast"),
        # The night of the 29th is clear, on both sides of midnight.
        ("2024-03-29T18:00", "2024-03-30T18:00", "clear"),
        # That of the 30th has 2 of its 7 hours of cloud: 71% is not enough.
        ("2024-03-30T18:00", "2024-03-31T00:00", "clear"),
        ("2024-03-31T00:00", "2024-03-31T02:00", "partly-cloudy"),
        ("2024-03-31T02:00", "2024-03-31T20:30", "clear"),
        # That of the 31st lacks 5 hours, and isn't judged.
        ("2024-04-01T01:30", "2024-04-01T16:00", "obscured"),
        # That of 1 April lacks 2 hours, and is clear.
        ("2024-04-01T16:00", "2024-04-01T21:00", "clear"),
        ("2024-04-01T23:00", "2024-04-02T04:00", "clear"),
    ]
    film(berlin, [frame for spell in spells for frame in every(10, *spell)])
    period = {"since": "2024-03-29", "until": "2024-04-01"}
    for _packed in (False, True):
        hours = columns(
            rows(berlin, "daily-hours", **period),
            "hours_clear",
            "hours_partly-cloudy",
            "hours_overcast",
            "hours_obscured",
            "gap_hours",
        )
        # Local days end at 23:00, 23:00, 22:00 and 22:00, so the third has 23 hours.
        assert hours == [
            (5, 0, 19, 0, 0),
            (24, 0, 0, 0, 0),
            (19.5, 2, 0, 0, 1.5),
            (5, 0, 0, 14.5, 4.5),
        ]
        assert columns(rows(berlin, "nights", **period), "clear") == [
            (True,),
            (False,),
            (None,),
            (True,),
        ]
        counts = columns(
            rows(berlin, "survey", **period),
            "month",
            "clear_days",
            "judged_days",
            "clear_nights",
            "judged_nights",
            "nights",
        )
        assert counts == [("2024-03", 2, 3, 1, 2, 3), ("2024-04", 0, 1, 1, 1, 1)]
        work()
    assert not berlin.days.exclude(change=0)
    assert rows(berlin, "hours", **period)[1]["usable_share"] == round(5 / 19.5, 4)
    night = rows(berlin, "nights", **period)[0]
    dusk, dawn = (
        f(Observer(52.52, 13.405), at(day).date(), 18)
        for f, day in ((sun.dusk, "2024-03-29"), (sun.dawn, "2024-03-30"))
    )
    assert night["hours"] == pytest.approx((dawn - dusk).total_seconds() / 3600, abs=0.05)
    # The moon was full on the 25th, and so rose well after dusk.
    risen = moon.moonrise(Observer(52.52, 13.405), dusk.date()) - dusk
    assert night["moonless_clear_hours"] == pytest.approx(risen.total_seconds() / 3600, abs=0.2)
    assert 0.75 < night["moon_lit"] < 0.9


def test_an_admin_sets_the_rule(project, film, rows, api, admin):
    source = project.sources.create(name="a", latitude=0, longitude=0)
    film(source, every(30, "2024-03-01T12:00", "2024-03-02T12:00", "partly-cloudy"))
    assert rows(source, "nights")[0]["clear"] is False
    assert (
        api(admin).patch("survey-rule/", {"clear": ["Clear", "Partly cloudy"]}).status_code == 200
    )
    assert rows(source, "nights")[0]["clear"] is True
    assert "Clear / Partly cloudy" in api(admin).get(f"/projects/sky/stations/{source.pk}/").text


def test_polar_day_has_no_nights_and_polar_night_one_a_day(project, film, rows):
    pole = project.sources.create(
        name="pole", latitude=-89.99, longitude=139, timezone="Antarctica/South_Pole"
    )
    for month in ("06", "12"):
        film(pole, every(60, f"2023-{month}-09", f"2023-{month}-15", "clear"))
    found = [
        rows(pole, "survey", since=f"2023-{month}-10", until=f"2023-{month}-12")[0]
        for month in ("06", "12")
    ]
    assert columns(found, "clear_days", "days", "clear_nights", "nights", "clear_night_hours") == [
        (0, 0, 3, 3, 72),
        (3, 3, 0, 0, 0),
    ]


def test_dark_is_never_clear(film, api, site_admin):
    source = create_project(name="paper", scheme="all-sky").sources.create(
        name="a", latitude=0, longitude=0
    )
    film(source, every(30, "2024-03-01T18:00", "2024-03-02T06:00", "dark"))
    base, client = "/api/v1/projects/paper/", api(site_admin)
    [month] = client.get(f"{base}sources/{source.pk}/tables/survey/").json()["rows"]
    assert (month["clear_nights"], month["judged_nights"]) == (0, 0)
    assert (
        "nothing about cloud"
        in client.patch(f"{base}survey-rule/", {"clear": ["dark"]}).json()["detail"]
    )


@given(st.floats(0, 4e9), st.floats(-89, 89), st.floats(-180, 180))
def test_the_sun_and_the_moon_are_where_astral_has_them(seconds, north, east):
    time, times, place = (
        datetime.fromtimestamp(int(seconds), UTC),
        np.array([float(int(seconds))]),
        Observer(north, east),
    )
    assert sky.sun_elevation(times, north, east)[0] == pytest.approx(
        sun.elevation(place, time, False), abs=0.1
    )
    assert sky.moon_elevation(times, north, east)[0] == pytest.approx(
        moon.elevation(place, time) - 0.95, abs=0.3
    )


def test_an_outage_does_not_pick_the_site(project, film, api, reviewer):
    steady, patchy = (project.sources.create(name=name) for name in ("=steady", "patchy"))
    fine = every(10, "2024-03-01", "2024-03-01T06:00", "clear")
    film(steady, fine + every(10, "2024-03-01T06:00", "2024-03-02", "overcast"))
    film(patchy, fine)
    found = read_csv(api(reviewer).download("comparison/?format=csv").decode())
    assert columns(found, "source", "coverage", "common_hours", "share_clear") == [
        ("'=steady", "1.0", "6.0", "1.0"),
        ("patchy", "0.25", "6.0", "1.0"),
    ]
    for address in (
        "comparison/?format=svg",
        f"sources/{steady.pk}/charts/calendar/",
        f"sources/{steady.pk}/charts/timeline/",
    ):
        assert "=steady" in "".join(
            ElementTree.fromstring(api(reviewer).download(address)).itertext()
        )


def test_a_radars_share_and_episodes(film, api, site_admin):
    radar = create_project(name="echo", scheme="radar").sources.create(name="a")
    keys = ["normal", "abnormal", None, "abnormal", "normal", "abnormal", "normal", "abnormal"]
    times = [time for time, _key in every(5, "2024-03-01T23:45", "2024-03-02T00:25", "")]
    film(radar, [*zip(times, keys, strict=True), (at("2024-03-02T06:00"), "abnormal")])
    days, episodes = (
        api(site_admin)
        .get(f"/api/v1/projects/echo/sources/{radar.pk}/tables/{name}/")
        .json()["rows"]
        for name in ("abnormal", "episodes")
    )
    assert columns(days, "pictures", "abnormal_share") == [(3, 0.5), (6, 0.6667)]
    spans = [(row["start"][11:16], row["end"][11:16], row["pictures"]) for row in episodes]
    assert spans == [
        ("23:50", "00:05", 2),
        ("00:10", "00:15", 1),
        ("00:20", "00:25", 1),
        ("06:00", "06:05", 1),
    ]


def test_a_rain_cameras_hours_beside_the_gauges(project, film, rows, bring):
    keys = dict(zip(LIMITS, ("clear", "partly-cloudy", "overcast"), strict=True))
    source = project.sources.create(name="roof")
    film(source, [(START + timedelta(minutes=10 * n), "clear") for n in range(1, 6 * 12)])
    log = table(by_interval(tips((3, 5, 6), (20, 21, 6))))
    bring("gauge", log, source="roof", limits={keys[key]: start for key, start in LIMITS.items()})
    [day] = rows(source, "gauge")
    assert day["gauge_mm"] == pytest.approx(18, abs=0.3) and day[
        "gauge_hours_overcast"
    ] == pytest.approx(2, abs=0.1)
    assert day["camera_hours_overcast"] == pytest.approx(2, abs=0.3)
