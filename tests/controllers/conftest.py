import asyncio

import pytest

from app.hardware.building import build_cell
from app.models.layout import Mode
from tests.folding_operator import Operator
from tests.mirror_policy import DOUBLE_RECTANGLE, HALF, pictured_goal


@pytest.fixture(scope="session")
def half():
    return pictured_goal(HALF)


@pytest.fixture(scope="session")
def two_folds():
    return pictured_goal(DOUBLE_RECTANGLE)


@pytest.fixture
def live_cell():
    """Simulated devices that the loop takes for real ones."""
    cell = build_cell("sim")
    cell.mode = Mode.LIVE
    return cell


@pytest.fixture
def opened(half):
    """Opens a session, on the half fold unless told otherwise, and gives its operator."""
    operators = []
    with asyncio.Runner() as runner:

        def opened(**options):
            operators.append(Operator(runner, **{"goal": half} | options))
            operators[-1].open()
            return operators[-1]

        yield opened
        for operator in operators:
            operator.close()
