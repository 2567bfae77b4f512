"""The network that training starts from. Missing weights are an error, never random ones."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import timm
import torch
from safetensors import SafetensorError
from torch import Tensor
from torchvision.models import GoogLeNet_Weights

from inference import weights
from inference.network import Network
from training.fitting.task import FitError
from training.recipes.design import GOOGLENET, Design
from training.recipes.settings import gettext_noop

UNREADABLE = (SafetensorError, pickle.UnpicklingError, RuntimeError, ValueError, KeyError, EOFError)


def starting_point(design: Design, classes: list[str], weights_dir: Path) -> Network:
    if not design.pretrained:
        return Network(design.blueprint, classes)
    load = _googlenet if design.pretrained == GOOGLENET else _timm
    try:
        return load(design, classes, weights_dir)
    except (*UNREADABLE, AssertionError) as error:
        text = gettext_noop(
            "The weights of %(name)s can't be used (%(cause)s). "
            "Check the input size, or copy them into %(folder)s again."
        )
        cause = " ".join(str(error).split())[:200]
        raise FitError(text, name=design.pretrained, cause=cause, folder=weights_dir) from error


def _timm(design: Design, classes: list[str], weights_dir: Path) -> Network:
    try:
        folder = weights.fetch(design.pretrained, weights_dir)
    except weights.WeightsUnavailableError as error:
        text = gettext_noop(
            "The weights of %(name)s couldn't be fetched from %(hub)s (%(cause)s). Check the "
            "name. With no internet, run “skysite weights FOLDER --model %(name)s” on a connected "
            "machine, and copy what is in that folder into %(folder)s."
        )
        facts = {"hub": error.hub, "cause": error, "folder": weights_dir}
        raise FitError(text, name=design.pretrained, **facts) from error
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    name, arguments = config["architecture"], config.get("model_args", {})
    if timm.get_pretrained_cfg_value(name, "fixed_input_size"):
        arguments |= {"img_size": design.blueprint.preprocessing.width}
    source = timm.create_model(
        f"local-dir:{folder}", pretrained=True, num_classes=len(classes), **arguments
    )
    blueprint = replace(design.blueprint, options={"name": name, "arguments": arguments})
    network = Network(blueprint, classes)
    network.body.load_state_dict(source.state_dict())
    if design.blank_head:
        for parameter in network.body.get_classifier().parameters():  # type: ignore[operator]
            torch.nn.init.zeros_(parameter)
    return _with_colours(network, source.pretrained_cfg["mean"], source.pretrained_cfg["std"])


def _googlenet(design: Design, classes: list[str], weights_dir: Path) -> Network:
    network = Network(design.blueprint, classes)
    kept = {
        name: tensor
        for name, tensor in _googlenet_weights(weights_dir).items()
        if not name.startswith(("fc.", "aux1.", "aux2."))
    }
    new = {name: each for name, each in network.body.state_dict().items() if name.startswith("fc.")}
    network.body.load_state_dict(kept | new)
    colours = GoogLeNet_Weights.IMAGENET1K_V1.transforms()
    return _with_colours(network, colours.mean, colours.std)


def _googlenet_weights(weights_dir: Path) -> dict[str, Tensor]:
    """torchvision publishes a .pth file only. `weights_only` reads tensors, and runs nothing."""
    if local := sorted(weights_dir.glob("googlenet*.safetensors")):
        return safetensors.torch.load_file(local[0])
    published = GoogLeNet_Weights.IMAGENET1K_V1
    if local := sorted(weights_dir.glob("googlenet*.pth")):
        return dict(torch.load(local[0], map_location="cpu", weights_only=True))
    try:
        return dict(
            published.get_state_dict(
                model_dir=str(weights_dir), progress=False, check_hash=True, weights_only=True
            )
        )
    except OSError as error:
        text = gettext_noop(
            "GoogLeNet's ImageNet weights couldn't be fetched (%(cause)s). Download %(url)s on a "
            "connected machine and put it in %(folder)s, or choose another backbone."
        )
        raise FitError(text, cause=error, url=published.url, folder=weights_dir) from error


def _with_colours(network: Network, mean: list[float], std: list[float]) -> Network:
    network.mean.copy_(torch.tensor(mean).view(3, 1, 1))
    network.std.copy_(torch.tensor(std).view(3, 1, 1))
    return network
