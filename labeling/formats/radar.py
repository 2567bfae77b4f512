"""Raw radar volumes, through xradar."""

import re
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import numpy as np

from labeling.formats import compression, ppi
from labeling.formats.errors import (
    DamagedError,
    FormatError,
    NoPpiError,
    NoSuchElevationError,
    UnknownFormatError,
    from_extra,
)
from labeling.formats.isolation import isolated
from labeling.formats.limits import check_pixels

# Filtered reflectivity comes before unfiltered. Failing these, any field in dBZ will do.
FIELDS = ("DBZH", "DBZ", "DBZV", "reflectivity", "REF", "DBTH", "TH", "DBTV", "TV")
PPI_MODES = ("azimuth_surveillance", "sector", "manual_ppi", "ppi")
# Radars point straight up to calibrate, and call that a PPI too.
STEEPEST_DEGREES = 80
ELEVATION_SLACK_DEGREES = 0.25
# What lies at the top of an HDF5 file of each format.
HDF5_MARKS = {
    "dataset1": "odim",
    "scan0": "gamic",
    "sweep_start_ray_index": "cfradial1",
    "sweep_group_name": "cfradial2",
}
# The wanted elevations by the site's name, or under None for any site.
Wanted = Mapping[str | None, Sequence[float]]


@dataclass(frozen=True)
class Sweep:
    png: bytes
    elevation: float
    # Of its first ray.
    time: datetime | None
    site: str
    position: tuple[float, float] | None
    # Whether its elevation was asked for, and it isn't just the lowest.
    asked: bool
    # Other elevations that were asked for, and that the volume lacks.
    missing: list[float]


def read_sweeps(file: IO[bytes], kind: str, wanted: Wanted) -> list[Sweep]:
    with tempfile.TemporaryDirectory(prefix="skysite-", ignore_cleanup_errors=True) as folder:
        # Furuno's reader takes the scan's mode from the extension.
        volume = Path(folder, "volume.scn")
        with volume.open("wb") as plain:
            compression.expand(file, plain)
        return isolated(_read, str(volume), kind, wanted)


def _read(path: str, kind: str, wanted: Wanted) -> list[Sweep]:
    warnings.simplefilter("ignore")
    xradar = from_extra("xradar", "radar")
    try:
        kind, site = _look_into_hdf5(path) if kind == "hdf5" else (kind, "")
        with getattr(xradar.io, f"open_{kind}_datatree")(path) as tree:
            return _draw_wanted(tree, site, wanted)
    except FormatError:
        raise
    except Exception as error:  # The readers raise nearly anything for a damaged file.
        raise DamagedError(f"{type(error).__name__}: {error}".replace(path, "")[:200]) from error
    finally:
        # xarray would keep the deleted file open, and its room on the disk taken.
        from_extra("xarray.backends.file_manager", "radar").FILE_CACHE.clear()


def _look_into_hdf5(path: str) -> tuple[str, str]:
    """The format and, for ODIM, the site's name, which xradar doesn't pass on."""
    with from_extra("h5py", "radar").File(path) as file:
        kind = next((kind for mark, kind in HDF5_MARKS.items() if mark in file), None)
        if kind is None:
            raise UnknownFormatError
        if kind != "odim":
            return kind, ""
        what = file["what"].attrs
        if _text(what.get("object", "PVOL")) not in ("PVOL", "SCAN", "AZIM"):
            raise NoPpiError
        names = dict(re.findall(r"(\w+):([^,;]+)", _text(what.get("source", ""))))
    # A WMO number of 0 means that the site has none.
    given = (names.get(key, "") for key in ("NOD", "PLC", "WMO", "RAD"))
    return kind, next((name for name in given if name.strip("0 ")), "")


def _text(value: Any) -> str:
    item = np.ravel(value)[0]
    text = item.decode(errors="replace") if isinstance(item, bytes) else str(item)
    return "".join(filter(str.isprintable, text)).strip()


def _draw_wanted(tree: Any, site: str, wanted: Wanted) -> list[Sweep]:
    scans = [node.to_dataset() for node in tree.children.values() if "range" in node.coords]
    if not scans:
        raise DamagedError("it holds no whole sweep")
    # Of sweeps at one elevation, the first has the longest range.
    usable = sorted(filter(_is_ppi, scans), key=lambda s: (_elevation(s), -s["range"].max().item()))
    if not usable:
        raise NoPpiError
    north, east = (float(np.ravel(tree[name])[0]) for name in ("latitude", "longitude"))
    position = (north, (east + 180) % 360 - 180) if abs(north) <= 90 and (north or east) else None
    names = (_text(tree.attrs.get(key) or "") for key in ("instrument_name", "site_name"))
    site = site or next((name for name in names if name not in ("", "None")), "")
    site = (site or ("{:.3f}, {:.3f}".format(*position) if position else ""))[:100].strip()
    asked = wanted.get(None, wanted.get(site, ()))
    missing = [
        e for e in asked if min(abs(_elevation(s) - e) for s in usable) > ELEVATION_SLACK_DEGREES
    ]
    return [
        Sweep(_draw(scan), _elevation(scan), _time(scan), site, position, bool(asked), missing)
        for scan in (_nearest(usable, asked) if asked else usable[:1])
    ]


def _nearest(scans: list[Any], asked: Sequence[float]) -> list[Any]:
    have = np.array([_elevation(scan) for scan in scans])
    apart = [np.abs(have - each) for each in asked]
    chosen = {int(each.argmin()) for each in apart if each.min() <= ELEVATION_SLACK_DEGREES}
    if not chosen:
        raise NoSuchElevationError(", ".join(f"{each:g}" for each in np.unique(have)))
    return [scans[number] for number in sorted(chosen)]


def _is_ppi(scan: Any) -> bool:
    flat = _text(scan["sweep_mode"]).lower() in PPI_MODES and _elevation(scan) < STEEPEST_DEGREES
    return flat and _field(scan) is not None


def _elevation(scan: Any) -> float:
    return round(float(np.ravel(scan["sweep_fixed_angle"])[0]), 1)


def _field(scan: Any) -> Any:
    fields = {name: field for name, field in scan.data_vars.items() if field.ndim == 2}
    in_dbz = (name for name in fields if str(fields[name].attrs.get("units")).lower() == "dbz")
    for name in (*FIELDS, *in_dbz):
        if name in fields:
            check_pixels(fields[name].size)
            return fields[name]
    return None


def _draw(scan: Any) -> bytes:
    field = _field(scan).transpose(..., "range")
    dbz, azimuths = field.values.astype(np.float32), scan["azimuth"].values.astype(float)
    if (code := field.attrs.get("_Undetect")) is not None:
        no_echo = code * field.encoding.get("scale_factor", 1) + field.encoding.get("add_offset", 0)
        dbz[np.isclose(dbz, no_echo)] = np.nan
    rays = np.isfinite(azimuths)
    return ppi.draw(dbz[rays], azimuths[rays], scan["range"].values.astype(float))


def _time(scan: Any) -> datetime | None:
    times = scan["time"].values.astype("datetime64[s]")
    known = times[times > np.datetime64("1971")]
    return known.min().item().replace(tzinfo=UTC) if known.size else None
