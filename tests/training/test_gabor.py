import cmath
import math

import numpy as np
import pytest
import torch
from scipy import signal

from inference.networks.gabor import GaborFeatures, wavelets

pytestmark = pytest.mark.once


def papers_kernel(scale, angle, reach=40):
    """Equations 1 and 2 of the paper, a pixel at a time."""
    sigma, k = 2 * math.pi, math.pi / 2 / math.sqrt(2) ** scale

    def value(x, y):
        envelope = k**2 / sigma**2 * math.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2))
        phase = k * math.cos(angle) * x + k * math.sin(angle) * y
        return envelope * (cmath.exp(1j * phase) - math.exp(-(sigma**2) / 2))

    return np.array(
        [[value(x, y) for x in range(-reach, reach + 1)] for y in range(-reach, reach + 1)]
    )


@pytest.mark.parametrize(("scales", "orientations"), [(5, 8), (3, 12)])
def test_the_features_match_an_independent_calculation(scales, orientations):
    colours = np.random.default_rng(0).random((3, 18, 27))
    grey = 0.299 * colours[0] + 0.587 * colours[1] + 0.114 * colours[2]
    magnitudes = [
        np.abs(signal.fftconvolve(grey, papers_kernel(v, math.pi * u / orientations), "same"))
        for v in range(scales)
        for u in range(orientations)
    ]
    expected = sorted(((each.mean(), each.std()) for each in magnitudes), reverse=True)
    found = GaborFeatures(scales, orientations, 18, 27)(torch.tensor(colours[None]).float())
    assert found[0].numpy() == pytest.approx(np.ravel(expected), abs=1e-5)


def test_a_grating_excites_its_own_filter_as_theory_says():
    """A Gaussian of this height integrates to 2 pi, and a cosine gives each side band half."""
    bank = wavelets(5, 8, 60, 60).numpy()
    y, x = np.mgrid[-59:60, -59:60]
    angle, k = 3 * math.pi / 8, math.pi / 4
    responses = np.abs((bank * np.cos(k * (x * math.cos(angle) + y * math.sin(angle)))).sum((1, 2)))
    assert divmod(responses.argmax(), 8) == (2, 3) and responses.max() == pytest.approx(math.pi)
    assert np.abs(bank[:24].sum((1, 2))).max() < 1e-6
