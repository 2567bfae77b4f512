"""All that a gradient descent must remember to go on, as one safetensors file."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from safetensors import safe_open
from torch import Tensor

from inference.network import Network, portable
from training.fitting.task import Point


@dataclass
class State:
    network: Network
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    step: int = 0
    curve: list[Point] = field(default_factory=list)
    # The weights of the best epoch so far.
    best: dict[str, Tensor] = field(default_factory=dict)
    # The loss and accuracy of each batch of the unfinished epoch.
    batches: list[list[float]] = field(default_factory=list)

    def save(self, file: Path) -> None:
        parts = {"network": self.network.state_dict(), "best": self.best}
        parts |= {str(key): each for key, each in self.optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": t for part, each in parts.items() for name, t in each.items()}
        facts = {
            "step": self.step,
            "curve": [asdict(point) for point in self.curve],
            "batches": self.batches,
            "scaler": self.scaler.state_dict(),
        }
        file.write_bytes(safetensors.torch.save(portable(tensors), {"facts": json.dumps(facts)}))

    def load(self, file: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        with safe_open(file, "pt") as stored:
            facts = json.loads(stored.metadata()["facts"])
            for key in stored.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts[part][name] = stored.get_tensor(key)
        self.network.load_state_dict(parts.pop("network"))
        self.best = parts.pop("best", {})
        parameters = [each for group in self.optimiser.param_groups for each in group["params"]]
        # A fused optimiser walks a weight and its moments in step, so they must be laid out alike.
        moments = {
            int(key): {
                name: torch.empty_like(parameters[int(key)]).copy_(t) if t.ndim else t
                for name, t in each.items()
            }
            for key, each in parts.items()
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        if facts["scaler"]:
            self.scaler.load_state_dict(facts["scaler"])
        self.step, self.batches = facts["step"], facts["batches"]
        self.curve = [Point(**point) for point in facts["curve"]]
