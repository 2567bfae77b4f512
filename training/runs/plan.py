"""The folder through which a worker gives a training process its work, and gets the model."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

PLAN, PIXELS, RESUME, WEIGHTS = "plan.json", "pixels.npy", "resume.safetensors", "model.safetensors"


@dataclass(frozen=True)
class Plan:
    recipe: str
    settings: dict[str, Any]
    # For each of the prepared pictures.
    labels: list[str]
    validating: list[bool]
    weights_dir: str
    checkpoint_seconds: float

    def write(self, folder: Path) -> None:
        (folder / PLAN).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        return cls(**json.loads((folder / PLAN).read_text(encoding="utf-8")))
