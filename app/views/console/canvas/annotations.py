"""Which overlays the loop's state puts on the camera's picture."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from app.controllers.loop.state import State
from app.models.camera import Viewpoint
from app.models.geometry import lifted
from app.models.layers import KeypointLayer
from app.models.observation import Observation
from app.models.obstacles import GRID, Obstacles
from app.views.console.canvas.legends import Note
from app.views.console.canvas.overlays import Dots, Ghost, Keypoints, Limit, MoveArrow, Outline, Overlay
from app.views.console.canvas.probe import SEPARATOR
from app.views.console.canvas.projection import outlines, outlines_on_table, visible_stretches
from app.views.console.theme import ARM_COLORS, INK, OUTLINE, REFUSED

type Pair = tuple[float, float]


def annotations(state: State) -> Iterator[Overlay]:
    """In the order of drawing: the smallest marks come last, to lie on top."""
    yield from _mask_hints(state)
    if state.not_cloth:
        yield Outline([state.not_cloth.outline_px], REFUSED)
    if seen := state.observation or state.flat:
        if state.obstacles:
            yield _footprints(state.obstacles, seen.viewpoint)
        if state.layout:
            box = state.layout.workspace
            yield _fence(box.low_m[:2], box.high_m[:2], seen.viewpoint)
            for name, arm in state.layout.arms.items():
                yield _reach(name, _arm_color(state, name), tuple(arm.base_m), arm.reach_m, seen.viewpoint)
        if state.recovery and state.plan:
            yield from _recovery(state, seen.viewpoint)
    if (observation := state.observation) is None or state.recovery:
        return
    # What was seen before a motion no longer lies where the live picture shows the cloth.
    current = not (state.moving or state.stopped)
    if current:
        yield cloth_outline(observation)
    if (ghost := state.ghost) and not state.stopped:
        yield Ghost(outlines_on_table(ghost.mask, ghost.grid, observation.viewpoint))
    yield from _moves(state)
    for layer in state.proposal.layers if state.proposal and current else ():
        if isinstance(layer, KeypointLayer):
            yield Keypoints(observation.viewpoint.to_pixels(layer.points_m), layer.labels)


def camera_legend(state: State) -> Note:
    if state.design:
        return Note("This is a simulated cloth, not the camera's picture.")
    ghost, parts = None if state.stopped else state.ghost, []
    if ghost:
        parts.append("Violet: expected result" + ("" if ghost.iou is None else f", IoU {ghost.iou:.2f}"))
    if state.observation and not (state.moving or state.stopped):
        parts.append("Green: cloth")
    if state.not_cloth or state.obstacles:
        parts.append("Red: not cloth")
    return Note(SEPARATOR.join(parts))


@lru_cache(maxsize=1)
def cloth_outline(observation: Observation) -> Outline:
    assert observation.frame.mask is not None
    return Outline(outlines(observation.frame.mask))


@lru_cache(maxsize=1)
def _footprints(obstacles: Obstacles, viewpoint: Viewpoint) -> Outline:
    return Outline(outlines_on_table(obstacles.height_m > 0, GRID, viewpoint), REFUSED, dashed=True)


def _arm_color(state: State, arm: str) -> str:
    return ARM_COLORS[list(state.layout.arms).index(arm)] if state.layout else INK


def _moves(state: State) -> Iterator[MoveArrow]:
    for index, move in enumerate(state.moves):
        arm = state.arms[index] if state.arms else None
        label, color = (arm, _arm_color(state, arm)) if arm else (f"move {index + 1}", REFUSED if state.error else INK)
        yield MoveArrow(np.array(move.pick_px), np.array(move.place_px), label, color)
    if state.pick_px:
        yield MoveArrow(np.array(state.pick_px), None, "pick", INK)


def _recovery(state: State, viewpoint: Viewpoint) -> Iterator[MoveArrow]:
    assert state.plan
    starts_px, ends_px = viewpoint.to_pixels(state.plan.tips_m[[0, -1]])
    for arm, start_px, end_px in zip(state.plan.arms, starts_px, ends_px, strict=True):
        yield MoveArrow(start_px, end_px, arm, _arm_color(state, arm))


@lru_cache(maxsize=1)
def _fence(low_m: Pair, high_m: Pair, viewpoint: Viewpoint) -> Limit:
    (left, near), (right, far) = low_m, high_m
    corners = np.array([(left, near), (right, near), (right, far), (left, far)])
    fence = np.linspace(corners, np.roll(corners, -1, axis=0), 50, axis=1).reshape(-1, 2)
    return Limit(visible_stretches(lifted(fence), viewpoint), "workspace", INK)


@lru_cache(maxsize=len(ARM_COLORS))
def _reach(arm: str, color: str, base_m: Pair, reach_m: Pair, viewpoint: Viewpoint) -> Limit:
    angles = np.linspace(0.0, 2 * np.pi, 160)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = [lifted(base_m + radius_m * circle) for radius_m in reach_m]
    return Limit([each for ring in rings for each in visible_stretches(ring, viewpoint)], f"{arm} reach", color)


def _mask_hints(state: State) -> Iterator[Overlay]:
    hints = state.hints
    if hints.region_px is not None:
        yield Outline([np.array(hints.region_px, float)], INK, dashed=True)
    yield Dots(np.array(hints.on_cloth_px, float), OUTLINE)
    yield Dots(np.array(hints.off_cloth_px, float), REFUSED, hollow=True)
