import threading

import pytest

from tests.policy_servers import EXAMPLE_SERVER, answering, example_server
from tests.views.console.desk import until


@pytest.mark.parametrize("goal", ["half", "diagonal"])
async def test_the_example_server_folds_a_towel(open_desk, goal):
    assert len(EXAMPLE_SERVER.read_text().splitlines()) < 40
    with example_server() as address:
        desk = await open_desk(policy=address, goal=goal)
        await desk.press("Return")
    assert desk.state.progress.reached
    assert desk.state.observation.iou(desk.state.subgoal) >= 0.9


async def test_a_servers_error_is_shown_and_a_silent_one_does_not_hold_the_window_open(open_desk):
    replies, waiting = ["CUDA is out of memory"], threading.Event()
    with answering(lambda *_: replies.pop() if replies else waiting.set()) as address:
        desk = await open_desk(policy=address, goal="half")
        assert "CUDA is out of memory" in desk.error
        assert desk.state.offer is None and not desk.state.steps
        desk.console.folding.propose_again()
        await until(waiting.is_set)
        await desk.close()


async def test_an_address_is_typed_into_the_list_of_policies(open_desk):
    desk = await open_desk(goal="half")
    with example_server() as address:
        await desk.choose("Ctrl+P", address.replace("ws:", "http:"))
        assert "ws://HOST:PORT" in desk.error
        await desk.choose("Ctrl+P", address)
        assert (desk.state.policy_name, desk.state.can_confirm) == (address, True)
