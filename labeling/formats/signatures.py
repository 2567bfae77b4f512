"""Telling what a file is from its first bytes. Pillow recognises its own formats."""

import re
from dataclasses import dataclass
from enum import Enum, auto

HEAD_BYTES = 512


class Family(Enum):
    PICTURE = auto()
    ARCHIVE = auto()
    OTHER_ARCHIVE = auto()
    VIDEO = auto()
    RADAR = auto()
    CINRAD = auto()


@dataclass(frozen=True)
class Signature:
    family: Family
    # FFmpeg's name for a video's container, and xradar's for a radar's format.
    name: str


_TABLE = (
    (rb"\xff\xd8\xff|\x89PNG|GIF8|II[*+]\0|MM\0[*+]|RIFF....WEBP", Family.PICTURE, ""),
    (rb"....ftyp(.{4}){0,6}avi[fs]", Family.PICTURE, ""),
    (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", Family.PICTURE, "heif"),
    (rb"SIMPLE  =", Family.PICTURE, "fits"),
    (rb"PK(\x03\x04|\x05\x06)", Family.ARCHIVE, "zip"),
    (rb".{257}ustar", Family.ARCHIVE, "tar"),
    (rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|\x1f\x9d", Family.OTHER_ARCHIVE, ""),
    (rb"....(ftyp|moov|mdat)", Family.VIDEO, "mov"),
    (rb"\x1a\x45\xdf\xa3", Family.VIDEO, "matroska"),
    (rb"RIFF....AVI ", Family.VIDEO, "avi"),
    # Hikvision's recorders call a programme stream .mp4, and put a header of their own first.
    (rb"\0\0\x01\xba|IMKH", Family.VIDEO, "mpeg"),
    (rb"G.{187}G.{187}G|....G.{191}G.{191}G", Family.VIDEO, "mpegts"),
    (rb"FLV\x01", Family.VIDEO, "flv"),
    (rb"\x30\x26\xb2\x75", Family.VIDEO, "asf"),
    (rb"\x89HDF\r\n", Family.RADAR, "hdf5"),
    (rb"CDF[\x01\x02\x05]", Family.RADAR, "cfradial1"),
    (rb"AR2V|ARCHIVE2", Family.RADAR, "nexradlevel2"),
    (rb"\s*<volume\s", Family.RADAR, "rainbow"),
    (rb"\x1b\0.{10}\x1a\0", Family.RADAR, "iris"),
    (rb"(\0\0..|..\0\0)UF", Family.RADAR, "uf"),
    (rb".\0[\x03\x0a\x67]\0.\x07", Family.RADAR, "furuno"),
    # The standard format of 2015; the CC, SC and CD radars'; and the SA, SB and CB radars'.
    (rb"RSTM|.{100}(.{16})?CINRAD|.{14}\x01\0.{24}[\0-\x03]\0.{2}\x01\0", Family.CINRAD, ""),
)
_PATTERNS = [(re.compile(pattern, re.DOTALL), Signature(*rest)) for pattern, *rest in _TABLE]  # type: ignore[arg-type]


def signature_of(head: bytes) -> Signature:
    found = (signature for pattern, signature in _PATTERNS if pattern.match(head))
    return next(found, Signature(Family.PICTURE, ""))
