"""The script that drives Label Studio, which is kept with the image sets."""

import argparse
import runpy
from pathlib import Path
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=Path, required=True, help="label_studio_bench.py")
    parser.add_argument("--label-studio", type=Path, required=True, metavar="EXECUTABLE")


def load(script: Path) -> dict[str, Any]:
    return runpy.run_path(str(script))
