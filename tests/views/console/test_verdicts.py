from dataclasses import replace

import pytest

from app.models.proposal import Call, Verdict
from app.models.records.reading import read_events
from tests.mirror_policy import DOUBLE_RECTANGLE, MirrorPolicy, pictured_goal


def recorded(desk, kind):
    return [event.data for event in read_events(desk.state.session, (kind,))]


class Doubter(MirrorPolicy):
    """Gives one verdict on whatever has been done."""

    def __init__(self, verdict):
        super().__init__()
        self._verdict, self._acted = verdict, False

    def executed(self, moves):
        self._acted = True

    def propose(self, observation, goal):
        proposal = super().propose(observation, goal)
        return replace(proposal, moves=(), verdict=self._verdict) if self._acted else proposal


async def test_a_reached_subgoal_stays_announced_under_the_next_proposal_and_is_overruled(open_desk):
    desk = await open_desk(policy=MirrorPolicy(), goal=pictured_goal(DOUBLE_RECTANGLE))
    banner = desk.console.banners.verdict
    await desk.press("Return")
    assert desk.state.subgoal_index == 1
    assert banner.text == f"Sub-goal 1: REACHED. {desk.state.steps[0].after.reason}"

    await desk.push(banner.deny)

    assert desk.state.subgoal_index == 0
    assert not banner.isVisible()
    assert desk.console.docks.timeline.topLevelItem(0).text(4) == "reached, overruled"
    (overrule,) = recorded(desk, "overrule")
    assert (overrule["step"], overrule["verdict"].call, overrule["reached"]) == (1, Call.REACHED, False)


@pytest.mark.parametrize("call", [Call.REFINE, Call.MISSED_GRASP, Call.STUCK])
async def test_a_shortfall_is_announced_with_its_whole_reason_and_is_overruled(open_desk, call):
    reason = "Part of the cloth is 41 mm from its place. The twin no longer matches the picture."
    desk = await open_desk(policy=Doubter(Verdict(call, reason)), goal=pictured_goal(DOUBLE_RECTANGLE))
    banner = desk.console.banners.verdict
    await desk.press("Return")
    assert banner.text == f"Sub-goal 1: {call.upper()}. {reason}"

    await desk.push(banner.agree)

    assert desk.console.docks.strip.item(0).text() == "1 · done"
    (overrule,) = recorded(desk, "overrule")
    assert (overrule["verdict"], overrule["reached"]) == (Verdict(call, reason), True)
