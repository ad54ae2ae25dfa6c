from itertools import repeat

import numpy as np
import pytest

from app.hardware.building import build_cell
from app.models.cloth.grasp_faults import Fate
from app.models.proposal import Call, Proposal
from app.models.records.reading import read_events
from tests.mirror_policy import DOUBLE_RECTANGLE, MirrorPolicy, pictured_goal


def recorded(desk, kind):
    return [event.data for event in read_events(desk.state.session, (kind,))]


class FallingShort(MirrorPolicy):
    """Goes a third of the way, and then gives up or goes on."""

    def __init__(self, gives_up):
        super().__init__()
        self._gives_up = gives_up

    def propose(self, observation, goal):
        moves = () if self.done and self._gives_up else super().propose(observation, goal).moves
        return Proposal([observation.move(m.pick_m, np.average([m.pick_m, m.place_m], 0, (2, 1))) for m in moves])


async def test_a_reached_subgoal_stays_announced_under_the_next_proposal_and_is_overruled(open_desk):
    desk = await open_desk(policy=MirrorPolicy(), goal=pictured_goal(DOUBLE_RECTANGLE))
    banner = desk.console.banners.verdict
    await desk.press("Return")
    assert desk.state.subgoal_index == 1
    assert (banner.title, banner.text) == ("Reached", f"Sub-goal 1 of 2. {desk.state.steps[0].after.reason}")

    await desk.push(banner.deny)

    assert desk.state.subgoal_index == 0
    assert banner.title == "Opened again"
    assert desk.console.docks.timeline.topLevelItem(0).text(4) == "reached, overruled"
    (overrule,) = recorded(desk, "overrule")
    assert (overrule["step"], overrule["verdict"].call, overrule["reached"]) == (1, Call.REACHED, False)


@pytest.mark.parametrize("call", [Call.REFINE, Call.MISSED_GRASP, Call.STUCK])
async def test_a_shortfall_is_announced_with_its_whole_reason_and_is_overruled(open_desk, call):
    cell = build_cell("sim")
    if call is Call.MISSED_GRASP:
        cell.world.cloth.fingers.fates = repeat(Fate(missed=True))
    desk = await open_desk(cell=cell, policy=FallingShort(call is Call.STUCK), goal=pictured_goal(DOUBLE_RECTANGLE))
    banner = desk.console.banners.verdict
    await desk.press("Return")
    verdict = desk.state.steps[0].after
    assert call in banner.title.lower()
    assert banner.text == f"Sub-goal 1 of 2. {verdict.reason}"
    assert verdict.reason not in desk.console.banners.advice.text

    await desk.push(banner.agree)

    assert desk.console.docks.strip.item(0).text() == "1 · done"
    (overrule,) = recorded(desk, "overrule")
    assert (overrule["verdict"], overrule["reached"]) == (verdict, True)
