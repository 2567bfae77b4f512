import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.formats.pictures import stamp_of
from labeling.ingest.capture_time import Clock
from tests.pictures import exif, jpeg


def read(path, zone="Europe/Berlin", **tags):
    time = Clock(ZoneInfo(zone)).of_picture(path, stamp_of(io.BytesIO(jpeg(exif=exif(**tags)))))
    return time and time.isoformat().removesuffix("+00:00")


@pytest.mark.parametrize(
    ("path", "utc"),
    [
        ("ccd1_20240115_213005.jpg", "2024-01-15T20:30:05"),
        ("20240114/image-20240115013005.jpg", "2024-01-15T00:30:05"),
        ("sgptsiskyimageC1.a1.20170524.000000.jpg.20170524153030.jpg", "2017-05-24T15:30:30"),
        ("192.0.2.7_01_20240115213005123_TIMING.jpg", "2024-01-15T20:30:05.123000"),
        ("2024-01-15/001/jpg/21/30/05[R][0@0][0].jpg", "2024-01-15T20:30:05"),
        ("KAMX20170401_002500_V06", "2017-04-01T00:25:00"),
        ("Z_RADR_I_Z9771_20140719000200_O_DOR_SA_CAP.bin.bz2", "2014-07-19T00:02:00"),
        ("IDR713.T.202401152130.png", "2024-01-15T21:30:00"),
        ("Image_20160901_100000_UTCp1_3.jpg", "2016-09-01T09:00:00"),
        ("cam_2024-06-01T09-15-00-250000+02-00.jpg", "2024-06-01T07:15:00.250000"),
        ("2024-06-01T09:15:00-0700.jpg", "2024-06-01T16:15:00"),
        ("2024-06-01T091500Z.jpg", "2024-06-01T09:15:00"),
        ("cam_20240601_091500-0100.jpg", "2024-06-01T07:15:00"),
        ("cam_20220327_013000.jpg", "2022-03-27T00:30:00"),
        ("cam_20220327_033000.jpg", "2022-03-27T01:30:00"),
        ("cam_19700101_000312.jpg", None),
        ("cam_20000101_000312.jpg", None),
        ("cam_20241345_120000.jpg", None),
        ("export_20240115_213005/001.jpg", None),
        ("IMG_20240115.jpg", None),
        ("IMG_20240115_0012.jpg", None),
        ("Ac-N001.jpg", None),
    ],
)
def test_time_from_the_path(path, utc):
    assert read(path) == utc


def test_exif_takes_the_sources_zone_unless_it_has_its_own():
    taken = "2024:06:01 12:00:00"
    assert read("a.jpg", "Etc/GMT+7", taken=taken) == "2024-06-01T19:00:00"
    assert read("a.jpg", "Etc/GMT+7", taken=taken, offset="+02:00") == "2024-06-01T10:00:00"


def test_an_unset_exif_clock_gives_way_to_the_name():
    assert (
        read("a_20240115_120000.jpg", "UTC", taken="0000:00:00 00:00:00") == "2024-01-15T12:00:00"
    )


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y-%m-%d %H.%M.%S", "%Y-%m-%dT%H-%M-%SZ"]),
)
def test_a_written_time_reads_back(time, pattern):
    found = Clock().of_picture(f"cam2_{time.strftime(pattern)}.jpg")
    assert found == time.replace(microsecond=0)


@given(st.text("0123456789-_T+:UTCpZ.", max_size=30))
def test_any_name_gives_utc_or_nothing(tail):
    found = Clock(ZoneInfo("Asia/Tokyo")).of_picture(f"2024011521{tail}")
    assert found is None or found.tzinfo is UTC


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["%d%m%y_%H%M%S", "%Y/%j/cam-%H.%M.%S", "%b%d,%Y %I%M%S%p"]),
)
def test_a_source_pattern_reads_what_it_wrote(time, pattern):
    found = Clock(UTC, pattern).of_picture(f"LYR-Sony-{time.strftime(pattern)}-ql.jpg")
    assert found == time.replace(microsecond=0, tzinfo=UTC)


def test_a_new_pattern_times_the_frames_that_are_here(project, api, admin, add, work):
    source = project.sources.create(name="roof", timezone="Europe/Oslo")
    add({"LYR-311219_200933.jpg": jpeg(1), "other.jpg": jpeg(2)}, source=source)
    assert api(admin).patch(f"sources/{source.pk}/", {"time_pattern": "%H%M"}).status_code == 400
    api(admin).patch(f"sources/{source.pk}/", {"time_pattern": "%d%m%y_%H%M%S"})
    work()
    times = project.images.order_by("pk").values_list("captured_at", flat=True)
    assert list(times) == [datetime(2019, 12, 31, 19, 9, 33, tzinfo=UTC), None]


def test_a_twelve_hour_clock():
    assert read("snap 2024-06-14 01-05-00 PM.jpg", "UTC") == "2024-06-14T13:05:00"
