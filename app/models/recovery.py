"""The way back to the picture pose after a stop, a fault or a crash, when the grippers may hold cloth."""

from contextlib import suppress
from enum import StrEnum

import numpy as np

from app.models.errors import UnsafeMotion
from app.models.geometry import lifted
from app.models.layout import Layout
from app.models.motion import MotionPlan
from app.models.planning import HOVER_M, Check
from app.models.route import Route, Stance


class Recovery(StrEnum):
    """In order. The operator confirms each."""

    RELEASE = "open the grippers"
    LIFT = "lift the grippers slowly"
    HOME = "return to the picture pose"


def plan_recovery(stage: Recovery, layout: Layout, start: Stance, check: Check) -> MotionPlan:
    arms = list(range(len(layout.arms)))
    if stage is Recovery.HOME:
        return _plan_homing(arms, layout, start, check)
    route = Route(layout, start)
    if stage is Recovery.RELEASE:
        route.go(arms, closed=False)
    else:
        floors_m = [arm.floor_under_m(tip_m) for arm, tip_m in zip(layout.arms.values(), start.tips_m, strict=True)]
        clear_m = np.maximum(start.tips_m[:, 2], np.add(floors_m, 2 * HOVER_M))
        route.go(arms, lifted(start.tips_m[:, :2], clear_m), slowly=True)
    return route.plan()


def _plan_homing(arms: list[int], layout: Layout, start: Stance, check: Check) -> MotionPlan:
    """Together, or else one after the other in either order."""
    plans = []
    for turns in ([arms], [[arm] for arm in arms], [[arm] for arm in reversed(arms)]):
        route = Route(layout, start)
        for turn in turns:
            route.go_home(turn)
        plans.append(route.plan())
        with suppress(UnsafeMotion):
            check(plans[-1])
            return plans[-1]
    return plans[0]
