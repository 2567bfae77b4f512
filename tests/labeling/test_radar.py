import io

import h5py
import numpy as np
import pytest
from PIL import Image, ImageColor

from labeling import files
from labeling.formats import ppi
from labeling.ingest.arrivals import walk
from labeling.ingest.pipeline import ingest

pytestmark = pytest.mark.once
# Each sample's latitude, longitude and time.
SAMPLES = {
    "pvol_rix.h5": (56.914, 23.990, "2011-02-16 20:20:33"),
    "KNMI-PVOL": (52.953, 4.790, "2011-01-11 07:50:14"),
    "20130429043000": (49.914, 5.506, "2013-04-29 04:30:00"),
    "KLIX": (None, None, "2005-08-28 18:01:29"),
    "2013051000000600dBZ": (50.857, 6.380, "2013-05-10 00:00:06"),
    "cor-main": (9.331, -75.283, "2013-11-25 10:55:04"),
    "Z__C_RJTD": (26.153, 127.765, "2023-08-01 19:59:01"),
    "example_cfradial_ppi": (36.491, -97.594, "2011-05-20 10:54:16"),
}


def drawn(project, image):
    with files.open_picture(project, image) as file:
        return np.asarray(Image.open(file).convert("RGB"))


def odim(elevations=(1.5, 0.5)):
    """Each sweep has 32 dBZ in the north-east, no echo in the south-east and no data elsewhere."""
    data = np.full((360, 100), 255, np.uint8)
    data[:90], data[90:180] = 128, 0
    with h5py.File(out := io.BytesIO(), "w") as file:

        def describe(name, **attributes):
            for key, value in attributes.items():
                file.require_group(name).attrs[key] = (
                    np.bytes_(value) if isinstance(value, str) else value
                )

        describe("/", Conventions="ODIM_H5/V2_2")
        describe("what", object="PVOL", date="20240115", time="213000", source="WMO:0,NOD:xxabc")
        describe("where", lat=50.0, lon=5.0, height=10.0)
        for number, elevation in enumerate(elevations, 1):
            sweep, clock = f"dataset{number}", f"213{number}"
            describe(
                f"{sweep}/what",
                product="SCAN",
                startdate="20240115",
                enddate="20240115",
                starttime=f"{clock}00",
                endtime=f"{clock}20",
            )
            describe(
                f"{sweep}/where",
                elangle=elevation,
                nbins=100,
                nrays=360,
                rscale=1000.0,
                rstart=0.0,
                a1gate=0,
            )
            describe(
                f"{sweep}/data1/what",
                quantity="DBZH",
                gain=0.5,
                offset=-32.0,
                nodata=255.0,
                undetect=0.0,
            )
            file[f"{sweep}/data1/data"] = data
    return out.getvalue()


def test_the_sample_volumes_give_their_sites_and_times(project, shared_data):
    folder = shared_data / "radar/raw"
    outcomes = list(ingest(project=project, arrivals=walk([folder])))
    [rhi] = [each for each in outcomes if each.status != "added"]
    assert rhi.path == "example_cfradial_rhi.nc" and "no PPI" in rhi.reason
    for start, (north, east, time) in SAMPLES.items():
        image = project.images.get(path__startswith=start)
        assert (image.source.latitude, image.source.longitude) == pytest.approx(
            (north, east), abs=1e-3
        )
        assert str(image.captured_at).startswith(time)
        assert 0.005 < drawn(project, image).any(axis=2).mean() < 0.79, start
        with files.open_original(project, image) as original:
            assert original.read() == (folder / image.path).read_bytes()


def test_a_sample_that_is_cut_short_gives_a_sweep_or_a_message(add, shared_data):
    volumes = sorted((shared_data / "radar/raw").iterdir())
    for outcome in add(
        {each.name: each.read_bytes()[: each.stat().st_size // 2] for each in volumes}
    ):
        assert outcome.status == "added" or "cut short" in outcome.reason, outcome


def test_the_lowest_sweep_is_drawn_north_up_with_no_echo_as_background(project, add):
    whole = odim()
    cut, good = add({"cut.h5": whole[: len(whole) // 2], "volume": whole})
    assert "cut short" in cut.reason
    image = project.images.get(pk=good.image_id)
    assert (image.source.name, image.captured_at.minute) == ("xxabc", 32)
    picture = drawn(project, image)
    assert tuple(picture[200, 520]) == ImageColor.getrgb(ppi.SCALE[30])
    assert not picture[362:].any() and not picture[:, :358].any()


def test_a_source_asks_for_its_elevations(project, api, admin, add):
    api(admin).post("sources/", {"name": "xxabc", "elevations": [0.5, 1.4, 17]})
    both = add({"a.h5": odim(), "high.h5": odim([9.0])})
    assert [each.path for each in both] == ["a.h5#el=0.5", "a.h5#el=1.5", "high.h5"]
    assert "It has: 9" in both[2].reason and "no sweep at: 17" in both[0].reason


def test_cinrad_is_recognised_and_other_hdf5_is_not_taken_for_radar(add):
    h5py.File(other := io.BytesIO(), "w").close()
    cinrad, unknown = add({"Z_RADR_I_Z9250.bin": b"RSTM" + bytes(600), "a.h5": other.getvalue()})
    assert "CINRAD" in cinrad.reason and "CfRadial" in cinrad.reason
    assert "not a picture" in unknown.reason
