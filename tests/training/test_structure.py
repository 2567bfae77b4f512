"""Each recipe's defaults and network, against what its paper says."""

import pytest
import torch
from torch import nn
from torchvision.transforms import v2

from inference.network import Network
from tests import pictures
from tests.models import design_of, task_for
from training.fitting import optimisers
from training.fitting.batches import Batches, changes
from training.fitting.fit import fit

pytestmark = pytest.mark.once


def build(key, classes, **settings):
    design = design_of(key, **settings)
    return design, Network(design.blueprint, [str(n) for n in range(classes)]).eval()


def shapes(network, *modules):
    """What each of the modules takes and gives for one picture."""
    seen = {}
    for module in modules:
        module.register_forward_hook(lambda m, i, o: seen.update({m: (i[0][0], o[0])}))
    steps = network.preprocessing
    with torch.no_grad():
        network(torch.randint(256, (1, steps.height, steps.width, 3), dtype=torch.uint8))
    return [seen[module] for module in modules]


def kinds(layers):
    return [type(layer).__name__ for layer in layers]


def test_googlenet():
    design, network = build("googlenet", 6)
    ((_, early),) = shapes(network, network.body.conv3)
    assert early.shape == (192, 56, 56) and network.body.fc.out_features == 6
    assert sum(name.startswith("inception") for name, _ in network.body.named_children()) == 9
    steps = design.blueprint.preprocessing
    assert (steps.width, steps.height, steps.box) == (224, 224, (0, 0, 1, 0.9))

    optimiser, rates = optimisers.build(network.body, design.method), []
    for epoch in range(design.method.epochs):
        optimisers.set_rate(optimiser, design.method, 5 * epoch, per_epoch=5)
        rates.append(optimiser.param_groups[0]["lr"])
    assert isinstance(optimiser, torch.optim.SGD) and optimiser.defaults["momentum"] == 0.9
    assert rates == pytest.approx([3e-4, 3e-4, 6e-5, 6e-5, 1.2e-5])
    assert Batches(task_for(design, count=125), design.method, design.blueprint).per_epoch == 5
    affine, flip = changes(design.method.augmentation, design.blueprint)
    assert affine.translate[0] * 224 == pytest.approx(30) and tuple(affine.scale) == (0.9, 1.1)
    assert isinstance(flip, v2.RandomHorizontalFlip) and flip.p == 0.5


@pytest.mark.parametrize(("scales", "orientations"), [(5, 8), (3, 4), (3, 12), (9, 4), (9, 12)])
def test_gabor_gyro(scales, orientations):
    _, network = build("gabor-gyro", 5, scales=scales, orientations=orientations)
    ((picture, features),) = shapes(network, network.body.features)
    assert picture.shape[1:] == (18, 27) and features.shape == (2 * scales * orientations,)
    assert [each[-1].out_features for each in network.body.networks] == [1] * 5


def test_gabor_gyros_defaults_and_its_shared_network():
    design, shared = build("gabor-gyro", 5, gyro=False)
    assert [each[-1].out_features for each in shared.body.networks] == [5]
    assert (design.blueprint.options["scales"], design.blueprint.options["orientations"]) == (5, 8)
    assert (design.method.goal, design.method.targets[1]) == (0.001, 0.9)


def test_all_sky_cnn():
    design, network = build("all-sky-cnn", 6)
    block, dense = ["Conv2d", "ReLU", "MaxPool2d"], ["Linear", "ReLU", "Dropout"]
    assert kinds(network.body) == ["Standardise", *block * 2, "Flatten", *dense * 2, "Linear"]
    assert {network.body[n].kernel_size for n in (1, 4)} == {(5, 5)}
    assert {(network.body[n].kernel_size, network.body[n].stride) for n in (3, 6)} == {(3, 2)}
    ((_, standardised),) = shapes(network, network.body[0])
    assert standardised.shape == (3, 100, 100)
    assert (standardised.mean(), standardised.std()) == pytest.approx((0, 1), abs=1e-3)
    # One pixel off by one grey level: the floor of 1/sqrt(N) is above its deviation.
    nearly_blank = torch.zeros(1, 3, 100, 100).index_put((torch.tensor(0),) * 4, torch.tensor(1e-3))
    assert network.body[0](nearly_blank).max() == pytest.approx(0.255 * 30_000**0.5, rel=1e-3)

    steps = design.blueprint.preprocessing
    assert [1000 * each for each in steps.box[::2]] == pytest.approx([100, 900])
    assert (800 * 128 / steps.width, 625 * 128 / steps.height) == pytest.approx((700, 550), abs=2)
    five, *others = changes(design.method.augmentation, design.blueprint)
    picture = torch.arange(steps.height * steps.width).view(1, steps.height, steps.width)
    assert len({int(five(picture)[0, 0, 0]) for _ in range(100)}) == 5
    flips = ["RandomHorizontalFlip", "RandomVerticalFlip"]
    assert kinds(others) == ["RandomCrop", *flips, "ColorJitter"] and design.method.epochs == 220


def test_all_sky_cnn_draws_a_scarce_class_as_often_as_any():
    design = design_of("all-sky-cnn", augment=False, batch_size=100)
    task = task_for(design, count=125)
    task.targets[:] = [1] * 5 + [0] * 120
    batches = Batches(task, design.method, design.blueprint)
    assert 0.4 < torch.cat([batches[n][1] for n in range(4)]).float().mean() < 0.6


@pytest.mark.parametrize(("backbone", "channels"), [("resnet18", 512), ("densenet121", 1024)])
def test_rain_mrf(backbone, channels):
    _, network = build("rain-mrf", 5, backbone=backbone, side=64)
    body = network.body
    assert kinds([*body.stem[0], body.stem[1]]) == ["Conv2d", "BatchNorm2d", "ReLU", "MaxPool2d"]
    assert (body.stem[0][0].kernel_size, body.stem[1].kernel_size) == ((7, 7), 3)
    for block in [level[0] for level in body.encoder] + [level.block for level in body.decoder]:
        assert len({branch[0].kernel_size for branch in block.branches}) == 4
    last = body.decoder[1]
    stem, first, second, decoded, joined = shapes(
        network, body.stem, *body.encoder, last.block, last.fuse
    )
    assert [each[1].shape[1] for each in (stem, first, second, decoded)] == [16, 8, 4, 16]
    assert torch.equal(joined[0], torch.cat([stem[1], decoded[1], decoded[1], stem[1]]))
    convolutions = [each for each in body.backbone.modules() if isinstance(each, nn.Conv2d)]
    assert (7, 7) not in {each.kernel_size for each in convolutions}
    assert kinds(body.head)[:2] == ["AdaptiveAvgPool2d", "Conv2d"]
    assert body.head[1].weight.shape == (5, channels, 1, 1)


@pytest.mark.parametrize(
    ("encoder", "decoder", "blocks", "side"),
    [(True, True, 4, 16), (False, True, 2, 16), (True, False, 2, 4), (False, False, 0, 16)],
)
def test_rain_mrfs_ablations(encoder, decoder, blocks, side):
    _, network = build("rain-mrf", 5, encoder=encoder, decoder=decoder, side=64)
    assert kinds(network.modules()).count("MultiReceptiveField") == blocks
    assert shapes(network, network.body.backbone)[0][0].shape == (64, side, side)


def test_radar_cnn():
    design, network = build("radar-cnn", 2)
    group = ["Conv2d", "ReLU", "Conv2d", "ReLU", "MaxPool2d"]
    assert kinds(network.body) == [*group * 2, "Flatten", "Linear", "ReLU", "Dropout", "Linear"]
    convolutions = [network.body[n] for n in (0, 2, 5, 7)]
    outputs = [tuple(each.shape) for _, each in shapes(network, *convolutions)]
    assert outputs == [(20, 160, 160)] * 2 + [(50, 80, 80)] * 2
    assert {each.kernel_size for each in convolutions} == {(3, 3)}
    assert network.preprocessing.width == 256 and network.blueprint.window[0] == slice(48, 208)
    decayed = optimisers.build(network.body, design.method).param_groups[0]
    assert decayed["weight_decay"] > 0 and decayed["params"] == [c.weight for c in convolutions]
    assert (design.method.batch_size, design.method.epochs) == (32, 100)
    moves = changes(design.method.augmentation, design.blueprint)
    assert kinds(moves) == ["RandomAffine", "RandomCrop", "RandomHorizontalFlip"]


@pytest.mark.parametrize(("count", "components"), [(200, 128), (30, 24)])
@pytest.mark.parametrize("key", ["pca-knn", "pca-svm"])
def test_the_baselines_are_scikit_learns_on_128_components_or_fewer(key, count, components):
    from sklearn import decomposition, multiclass, neighbors, pipeline, svm

    design = design_of(key, side=8)
    task = task_for(design, lambda n, _: pictures.pixels(n, ["red", "blue"][n % 7 % 2]), count)
    network = fit(design, task)
    assert network.body.components.shape == (components, 8 * 8 * 3)
    flat, rows = task.pixels.reshape(count, -1) / 255, task.training_rows
    knn, machines = neighbors.KNeighborsClassifier(), multiclass.OneVsRestClassifier(svm.SVC())
    theirs = pipeline.make_pipeline(
        decomposition.PCA(components), knn if key == "pca-knn" else machines
    ).fit(flat[rows], task.targets[rows])
    logits = network.logits(torch.from_numpy(task.pixels)).numpy()
    if key == "pca-knn":
        assert torch.tensor(logits).exp().round().numpy() == pytest.approx(
            theirs.predict_proba(flat) * 5
        )
    else:
        assert logits == pytest.approx(theirs.decision_function(flat), abs=0.02)


def test_finetune_warms_up_and_spares_the_early_layers():
    from inference.networks.pretrained import from_timm

    method = design_of("finetune").method
    body = from_timm(3, "vit_tiny_patch16_224", {"depth": 3, "embed_dim": 12})
    optimiser, rates = optimisers.build(body, method), []

    def rate_of(parameter):
        (group,) = [g for g in optimiser.param_groups if any(p is parameter for p in g["params"])]
        return group["lr"]

    for step in range(100):
        optimisers.set_rate(optimiser, method, step, per_epoch=10)
        rates.append(rate_of(body.head.weight))
    assert rates.index(max(rates)) == 10 and max(rates[0], rates[-1]) < max(rates) / 10
    layers = (body.patch_embed.proj, body.blocks[0].attn.qkv, body.blocks[2].attn.qkv, body.head)
    by_depth = [rate_of(layer.weight) for layer in layers]
    assert by_depth == sorted(set(by_depth))
