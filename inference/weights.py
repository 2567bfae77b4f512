"""Finding a backbone's weights: in a local folder, in the hub's cache, or on the hub."""

import shutil
from pathlib import Path

import huggingface_hub as hub

from inference.backbone.parts import BACKBONES, REVISIONS, Part

FILES = ("config.json", "model.safetensors")
PROBE_SECONDS = 5


class WeightsUnavailableError(Exception):
    def __init__(self, cause: Exception) -> None:
        self.hub = hub.constants.ENDPOINT
        super().__init__(f"{type(cause).__name__}: {str(cause).partition(chr(10))[0]}"[:200])


def timm_repository(name: str) -> str:
    return f"timm/{name.removeprefix('timm/')}"


def find_local(repository: str, weights_dir: Path) -> Path | None:
    """The folder that holds the model's files, if this machine has them."""
    folders = [weights_dir / Path(repository).name]
    cached = hub.try_to_load_from_cache(repository, FILES[0], revision=REVISIONS.get(repository))
    if isinstance(cached, str):
        folders.append(Path(cached).parent)
    return next((f for f in folders if all((f / name).is_file() for name in FILES)), None)


def fetch(repository: str, weights_dir: Path) -> Path:
    """As `find_local`, downloading if need be. The hub's client honours HF_ENDPOINT."""
    if folder := find_local(repository, weights_dir):
        return folder
    revision = REVISIONS.get(repository)
    try:
        # A download retries for minutes behind a firewall. This asks once, briefly.
        url = hub.hf_hub_url(repository, FILES[0], revision=revision)
        hub.get_hf_file_metadata(url, timeout=PROBE_SECONDS)
        snapshot = Path(str(hub.hf_hub_download(repository, FILES[0], revision=revision))).parent
        # A snapshot is named for its commit, so an unpinned model's files also share one commit.
        for name in FILES[1:]:
            hub.hf_hub_download(repository, name, revision=snapshot.name)
    except Exception as error:  # The client passes on its HTTP library's errors as well as its own.
        raise WeightsUnavailableError(error) from error
    return snapshot


def of_backbone(backbone: str, weights_dir: Path) -> dict[Part, Path | None]:
    """The folder of each of its parts. A measure has none."""
    parts = BACKBONES[backbone]
    return {
        each: fetch(each.repository, weights_dir) if each.repository else None for each in parts
    }


def gather(repository: str, weights_dir: Path, destination: Path) -> Path:
    """Copy the model's files into a folder that serves as another machine's `weights_dir`."""
    origin = fetch(repository, weights_dir)
    folder = destination / Path(repository).name
    folder.mkdir(parents=True, exist_ok=True)
    if not folder.samefile(origin):
        for name in FILES:
            partial = folder / f"{name}.partial"
            shutil.copyfile(origin / name, partial)
            partial.replace(folder / name)
    return folder
