from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.errors import RefusedError, UndecidedError
from labeling.exchange.gauge.logs import Log, read_log
from labeling.exchange.gauge.rates import Rain, Weather
from tests.pictures import jpeg
from tests.verdicts import labels

START = datetime(2024, 7, 13, tzinfo=UTC)
LIMITS = {"red": 0, "green": 0.1, "blue": 2.5}


def table(values, header="time,rain_mm", spelling="%Y-%m-%d %H:%M,{}", minutes=5):
    lines = (
        (START + timedelta(minutes=minutes * n)).strftime(spelling).format(value)
        for n, value in enumerate(values)
    )
    return "\n".join([header, *lines]).encode()


def tips(*showers, hours=24):
    """When a bucket of 0.2 mm tips in showers of (from hour, to hour, mm/h), in seconds."""
    seconds = np.arange(hours * 3600)
    rate = sum(
        mm * ((3600 * start <= seconds) & (seconds < 3600 * end)) for start, end, mm in showers
    )
    return seconds[1:][np.diff(rate.cumsum() / 3600 // 0.2) > 0]


def by_interval(times, minutes=5):
    return (0.2 * np.bincount(-(-times // (60 * minutes)), minlength=24 * 60 // minutes)).round(1)


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "options", "total", "span"),
    [
        (
            "toa5-five-minute.dat",
            ("--timezone", "+02:00"),
            "203.2",
            "2022-01-25T22:05:00+00:00 to 2022-02-07T22:00",
        ),
        (
            "hobo-pendant-2019.csv",
            ("--tip-mm", "0.254"),
            "201.168",
            "2019-03-26T23:00:00+00:00 to 2020-04-16",
        ),
        (
            "hobo-h07-2009.csv",
            ("--tip-mm", "0.254"),
            "370.078",
            "2009-05-06T17:04:53+00:00 to 2010-04-09",
        ),
        ("davis-weatherlink.txt", (), "13.4", "2014-09-04T00:10:00+00:00 to 2014-09-05T22:50"),
    ],
)
def test_the_sample_logs(project, command, shared_data, name, options, total, span):
    log = shared_data / "rain/gauge-logs" / name
    out, err, _ = command("gauge", "sky", log, "--source", "roof", "--dry-run", *options)
    assert out == f"total {total} mm\n" and span in err
    assert not (project.sources.exists() or project.imports.exists())


SHOWER = [0, 0.2, 0.6, 0, 0.4, 0]
DAVIS = "\t\tTHW\t\tRain\nDate\tTime\tIndex\tRain\tRate"


@pytest.mark.parametrize(
    ("content", "options", "total"),
    [
        (table(SHOWER, "Zeit;Niederschlag", "%d.%m.%Y %H:%M;{}").replace(b";0.", b";0,"), {}, 1.2),
        (table(SHOWER, "年,月,日,时,分,雨量", "%Y,%m,%d,%H,%M,{}").decode().encode("gbk"), {}, 1.2),
        (table(SHOWER, "", "%Y%m%d%H%M {}"), {}, 1.2),
        (table(SHOWER, '"TOA5","x"\n"TIMESTAMP","Rain_Tot"\n"TS","inch"\n"","Tot"'), {}, 30.48),
        (table([0, 0.01, 0.02, 0], DAVIS, "%m/%d/%y\t%I:%M %p\t70\t{}\t9"), {}, 0.762),
        (table([5.0, 5.2, 5.8, 0.2, 0.4], "time,Daily rain (mm)"), {}, 1.2),
        (table([0, 12, 2.4, 0], "time,Intensity mm/h"), {}, 1.2),
        (table([0, 1, 3, 0, 2, 0], "time,tips"), {"tip_mm": 0.2}, 1.2),
        (table([""] * 6, "tip", "%Y-%m-%dT%H:%M:%SZ"), {"tip_mm": 0.2}, 1.2),
        (table([0, "NAN", -9999, 7999, "", 1.2, 0]), {}, 1.2),
        (table([0, 2, 6, 0, 4, 0], "time,Precipitation (0.1 mm)"), {}, 1.2),
        (table([0, 1, 3, 0, 2, 0], "time,Rain tips (0.2 mm)"), {"tip_mm": 0.2}, 1.2),
        (table([0, 12, 2.4, 0], "time,RR (mm hr-1)"), {}, 1.2),
        (table([0, 0.2, 0.04, 0], "time,Rain intensity (mm/min)"), {}, 1.2),
        (table([0, "0.5 in", 0], "time,rain"), {}, 12.7),
        (
            table(
                [0, 0.2, 1.2],
                "time,Rain duration (s),Hourly rain,Rain total (mm)",
                "%Y-%m-%d %H:%M,9,3,{}",
            ),
            {},
            1.2,
        ),
        (table([100, 100.2, 0, 101, 101.2], "time,Rain total (mm)"), {}, 1.2),
        (table([0, 99.9, 1.2, 0]), {}, 1.2),
        (table(SHOWER, "Time,Station,Date,Rain", "%H:%M,A,%Y-%m-%d,{}"), {}, 1.2),
        (table(SHOWER, "Date,Time,Rain", "%Y-%m-%d,%H%M,{}"), {}, 1.2),
        (table(SHOWER, "Local,Time UTC,Rain", "%Y-%m-%d 08:%M,%Y-%m-%d %H:%M,{}"), {}, 1.2),
        (table(SHOWER, "Exported 2024-08-01 10:00 UTC+2\ntime,rain"), {}, 1.2),
        (table(SHOWER) + b"\n" + table(SHOWER), {}, 1.2),
    ],
)
def test_other_loggers(content, options, total):
    found = read_log(content, **options)
    assert (found.total, found.log.times[0]) == (total, START.timestamp())


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (b"time,rain\n04/09/14 10:00,0\n04/09/14 10:05,0.2", "date_order"),
        (table([0, 1, 0], "time,tips"), "tip_mm"),
        (table([0, 0.2, 0.4, 0.4]), "reading"),
        (table([0, 0.01, 0], "time,rain"), "unit"),
        (table([0, 2, 0], "time,rain"), "unit"),
        (table([12.4] * 288), "reading"),
        (table([0, 1, 0], "time,rain east,rain west", "%Y-%m-%d %H:%M,{0},{0}"), "column"),
        (table([20, 21, 20], "time,temperature"), "column"),
    ],
)
def test_what_a_log_leaves_open_is_asked(content, option):
    with pytest.raises(UndecidedError) as asked:
        read_log(content)
    assert asked.value.option == option


def test_a_loggers_clock_has_no_daylight_saving():
    log = read_log(table(SHOWER), zone=ZoneInfo("Europe/Berlin")).log
    assert log.times[0] == START.timestamp() - 3600
    log = read_log(table(SHOWER, "Time (CEST),Rain"), zone=ZoneInfo("Europe/Berlin")).log
    assert log.times[0] == START.timestamp() - 7200


def test_an_event_logger_that_was_off_saw_nothing():
    stamps = [
        "06-01 10:00:01",
        "06-02 10:00:07",
        "06-02 10:03:00",
        "06-28 09:00:00",
        "06-29 09:00:09",
    ]
    lines = [f"2024-{stamp},{count}" for stamp, count in zip(stamps, (0, 1, 2, 0, 1), strict=True)]
    log = read_log("\n".join(["time,Events", *lines]).encode(), reading="total", tip_mm=0.2).log
    noons = np.array([datetime(2024, 6, day, 12, tzinfo=UTC).timestamp() for day in (1, 14, 28)])
    assert list(Rain(log).at(noons).weather) == [Weather.DRY, Weather.GAP, Weather.DRY]


@given(
    st.lists(st.integers(0, 30), min_size=2, max_size=40),
    st.sampled_from(
        [
            "%Y-%m-%d %H:%M:%S,{}",
            "%d/%m/%Y,%H:%M,{}",
            "%m/%d/%y %I:%M:%S %p,{}",
            "%d-%b-%Y %H:%M,{}",
        ]
    ),
    st.booleans(),
)
def test_a_written_log_reads_back(counts, spelling, running):
    values = np.cumsum([0, *counts]) if running else [0, *counts]
    found = read_log(
        table(values, "time,rain", spelling),
        unit="tips",
        tip_mm=0.5,
        reading="total" if running else "amount",
    )
    assert found.total == sum(counts) / 2
    assert list(found.log.times) == [START.timestamp() + 300 * n for n in range(len(values))]


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["2024-01-13 10:00", "13/1/24", "10:05", "", "0", "1", "rain", "nan", "1700000000"]
            ),
            max_size=3,
        ).map(",".join),
        max_size=5,
    )
)
def test_any_table_is_read_or_refused_in_words(lines):
    try:
        log = read_log("\n".join(lines).encode(), tip_mm=0.2).log
        assert len(Rain(log).at(log.times).weather) == len(log.times)
    except RefusedError as error:
        assert str(error)


@given(st.lists(st.floats(0.5, 120), min_size=3, max_size=3), st.sampled_from([0, 1, 5, 10]))
def test_the_true_rate_lies_within_the_bounds_and_rain_is_never_dry(rates, minutes):
    showers = [(2 + 7 * n, 5 + 7 * n, rate) for n, rate in enumerate(rates)]
    times = tips(*showers)
    if minutes:
        log = read_log(table(by_interval(times, minutes), minutes=minutes)).log
        log = Log(log.times - START.timestamp(), log.amounts, log.events, 0.2)
    else:
        log = Log(np.array([0, *times, 86400.0]), np.array([0, *[0.2] * len(times), 0]), True, 0.2)
    rain = Rain(log)
    for start, end, rate in showers:
        assert Weather.DRY not in rain.at(3600 * np.linspace(start, end, 50)).weather
        found = rain.at(3600 * np.linspace(start + 0.8, end - 0.8, 50))
        wet = found.weather == Weather.RAIN
        assert wet.mean() > 0.5 and (found.low[wet] < rate).all() and (rate < found.high[wet]).all()
        assert list(rain.at(np.array([3600 * (end + 2.0)])).weather) == [Weather.DRY]


@pytest.fixture
def storm(project, add):
    """Light rain, rain on the boundary, heavy rain and a gap, with a frame in each."""
    source = project.sources.create(name="roof")
    hours = (1.5, 4, 5.5, 8, 13, 18, 21, 30)
    add(
        {(START + timedelta(hours=n)).strftime("%Y%m%d_%H%M%S.jpg"): jpeg() for n in hours},
        source=source,
    )
    values = list(by_interval(tips((3, 5, 1), (7, 9, 2.5), (12, 14, 20))))
    values[17 * 12 : 19 * 12] = [""] * 24
    return table(values)


def by_hour(project):
    return {path[9:13]: key for path, key in labels(project).items()}


def test_frames_get_the_gauges_class_unless_in_doubt(project, storm, bring, api, admin):
    item = bring("gauge", storm, source="roof", apply=False)
    assert "no rain limits" in bring.decide(item)["error"]
    assert bring.decide(item, apply=False, limits=LIMITS)["tally"] == {"added": 4, "skipped": 4}
    series = api(admin).get(f"{item['address']}series/").json()
    assert [each["label"] for each in series["frames"]] == ["blue"] and None in series["rates"]
    assert not labels(project)
    reasons = [
        each["reason"] for each in bring.decide(item)["lines"] if each["status"] == "skipped"
    ]
    assert by_hour(project) == {"0130": "red", "0400": "green", "1300": "blue", "2100": "red"}
    for reason, words in zip(
        reasons, ("stopping", "boundary", "gap", "doesn't cover"), strict=True
    ):
        assert words in reason
    assert set(project.verdicts.values_list("basis", "blind")) == {("gauge", True)}
    assert bring("gauge", storm, source="roof")["tally"] == {"duplicate": 4, "skipped": 4}


def test_another_offset_replaces_the_gauges_labels_but_not_a_reviewers(
    project, storm, bring, api, reviewer
):
    bring("gauge", storm, source="roof", limits=LIMITS)
    api(reviewer).label(project.images.get(path__contains="_1300"), "blue", review=True)
    bring("gauge", storm, source="roof", offset=-150)
    found = by_hour(project)
    assert (found["0130"], found["1300"]) == ("green", "blue") and "0400" not in found
    assert not project.images.filter(state="review")
    bring("gauge", storm, source="roof", offset=3000)
    assert by_hour(project) == {"1300": "blue"}
