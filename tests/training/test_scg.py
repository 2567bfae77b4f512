from itertools import islice, pairwise

import numpy as np
import pytest
from scipy import optimize

from training.fitting.scg import descend

pytestmark = pytest.mark.once


def test_a_quadratic_of_n_dimensions_takes_n_iterations_and_no_line_search():
    rng, calls = np.random.default_rng(0), []
    root, minimum = rng.normal(size=(30, 8)), rng.normal(size=8)

    def bowl(point):
        calls.append(point)
        residual = root @ (point - minimum)
        return residual @ residual / 2, root.T @ residual

    *_, (point, _) = islice(descend(bowl, np.zeros(8)), 8)
    assert point == pytest.approx(minimum, abs=1e-5) and len(calls) == 1 + 2 * 8


@pytest.mark.parametrize("start", [(-1.2, 1.0), (0.0, 3.0), (2.0, -1.0, 0.5, 2.0)])
def test_it_finds_the_bottom_of_rosenbrocks_valley_and_never_climbs(start):
    steps = list(
        islice(descend(lambda p: (optimize.rosen(p), optimize.rosen_der(p)), np.array(start)), 2000)
    )
    assert steps[-1][0] == pytest.approx(np.ones(len(start)), abs=1e-5) and len(steps) < 2000
    assert all(after <= before for (_, before), (_, after) in pairwise(steps))


def test_it_leaves_a_hilltop_where_the_curvature_is_negative():
    *_, (point, error) = islice(
        descend(lambda p: (np.cos(p[0]), -np.sin(p)), np.array([0.01])), 200
    )
    assert error == pytest.approx(-1) and point[0] % (2 * np.pi) == pytest.approx(np.pi)
