"""The table of backbones. A vector is its backbone's parts, one after another."""

from dataclasses import dataclass

from inference.blueprint import Preprocessing

DINOV2_SMALL = "timm/vit_small_patch14_dinov2.lvd142m"
DINOV2_BASE = "timm/vit_base_patch14_dinov2.lvd142m"
SIGLIP = "google/siglip-base-patch16-224"
# The hub commit of each repository, so that all workers compute embeddings with the same weights.
REVISIONS = {
    DINOV2_SMALL: "4610ca143709d58a633b6397a74412c2c3842454",
    DINOV2_BASE: "4685c99dabffe5affac90bd99dbffd25801ae58d",
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}
# The whole picture is squeezed to a square: cropping could cut off the cloud that matters.
PREPROCESSING = Preprocessing(224, 224)


@dataclass(frozen=True)
class Part:
    key: str
    size: int
    # Builds the torch module, from the weights' folder if it has any. It is a dotted path, since a
    # worker that has the module compiled already needs no torch.
    builder: str = ""
    # A network has weights on the hub. A part without any is a measure.
    repository: str = ""
    # Speed matters most here, so a CPU that has the instructions runs some layers in 8 bits.
    int8: bool = False


SMALL = Part(
    "dinov2-small", 3 * 384, "inference.backbone.vit.dinov2_small", DINOV2_SMALL, int8=True
)
BASE = Part("dinov2-base", 3 * 768, "inference.backbone.vit.dinov2_base", DINOV2_BASE)
SIGLIP_BASE = Part("siglip", 3 * 768, "inference.backbone.siglip.siglip", SIGLIP)
MEASURES = (
    Part("rays", 100, "inference.backbone.measures.Rays"),
    Part("colour", 27, "inference.backbone.measures.Colour"),
    Part("grain", 20, "inference.backbone.measures.Grain"),
)

FAST, ACCURATE = "fast", "accurate"
# Each part with its usual share. One that has none gets some where a project's labels ask for it.
# A backbone begins with the one before, so that a head can read the start of a longer vector.
BACKBONES: dict[str, dict[Part, float]] = {
    FAST: {SMALL: 1, **dict.fromkeys(MEASURES, 0)},
    ACCURATE: {SMALL: 0, **dict.fromkeys(MEASURES, 0), BASE: 0.4, SIGLIP_BASE: 0.6},
}


def width(backbone: str) -> int:
    return sum(part.size for part in BACKBONES[backbone])
