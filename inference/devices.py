"""Where networks run, and in which precision."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from inference.blueprint import Pixels
from inference.head import Floats

# On a CPU, batches that stay in its caches run fastest.
BATCH = {"cpu": 8, "cuda": 64}


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Emulated bfloat16 is slower than the alternatives, so it needs hardware that has it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def name_of(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


@torch.inference_mode()
def in_batches(
    network: Callable[[torch.Tensor], torch.Tensor],
    prepared: Sequence[Pixels],
    device: torch.device,
) -> Floats:
    batches = torch.from_numpy(np.stack(prepared)).split(BATCH[device.type])
    return torch.cat([network(batch.to(device)) for batch in batches]).float().cpu().numpy()
