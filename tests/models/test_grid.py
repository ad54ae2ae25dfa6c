import numpy as np
import pytest

from app.models.grid import Grid


@pytest.mark.parametrize("count", [0, 1, 70_000])
def test_any_number_of_points_is_sampled(count):
    grid = Grid.around((0.1, 0.2), 0.5, 64, turn_rad=0.3)
    cells = np.random.default_rng(0).uniform(0, 63, (count, 2))
    ramp = np.add.outer(2 * np.arange(64), np.arange(64))
    np.testing.assert_allclose(grid.sample(ramp, grid.to_table(cells)), cells @ [1, 2], atol=0.1)
