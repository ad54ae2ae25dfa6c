"""The 3-D panel. It does nothing while it is hidden, and loads OpenGL only when it is first on show."""

import importlib
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from app.controllers.loop.state import State
from app.controllers.preview import Posture, Preview, capsules, measured
from app.hardware.kinematics.reach import ReachMap, reach_map
from app.hardware.manipulator import Manipulator
from app.models.arrays import Pose
from app.models.camera import Viewpoint
from app.models.errors import FoldstationError, UnsafeMotion
from app.models.frame import Frame
from app.models.layout import Mode
from app.models.obstacles import NO_OBSTACLES
from app.views.console.labels import plain_label
from app.views.console.panels import scene_geometry as geometry
from app.views.console.panels.feed import changed_share
from app.views.console.panels.latest_answer import LatestAnswer, same_objects
from app.views.console.panels.scene_player import PlanPlayer
from app.views.console.panels.scene_shapes import Shape
from app.views.console.theme import ARM_COLORS, GHOST, INK, OUTLINE, REFUSED

if TYPE_CHECKING:
    from app.views.console.panels.scene_view import SceneView

_VIEW_MODULE = "app.views.console.panels.scene_view"
_OPENGL_BINDINGS = {"xcb": "glx", "wayland": "egl"}
_TICK_MS = 16
_CLOUD_PERIOD_S, _CHANGED_SHARE = 0.2, 0.001
_JITTER = 5e-4
"""Metres or radians: a measured arm at rest moves by less."""


class ScenePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view: SceneView | None = None
        self.notice, self.player = plain_label("Loading the 3-D view.", "muted"), PlanPlayer()
        self.points, self.twin, self.reach = QCheckBox("Points"), QCheckBox("Twin"), QCheckBox("Reach")
        self.preview: Preview | None = None
        self.recorded_mode: str | None = None
        """In a replay, the mode that the turn on show was made in."""
        self._state, self._obstacles = State(), NO_OBSTACLES
        self._arms: Sequence[Manipulator] = ()
        self._postures: list[Posture] = []
        self._frame: Frame | None = None
        self._camera_pose: Callable[[], Pose | None] = lambda: None
        self._viewpoint: Viewpoint | None = None
        self._pictured: tuple[Frame, Viewpoint] | None = None
        self._pictured_s, self._failed = 0.0, False
        self._drawn: dict[str, Sequence[object]] = {}
        self._loading: LatestAnswer[ModuleType] = LatestAnswer()
        self._tracing: LatestAnswer[Preview] = LatestAnswer()
        self._mapping: LatestAnswer[ReachMap] = LatestAnswer()
        self._timer = QTimer(self, interval=_TICK_MS)
        self.setMinimumWidth(300)
        self._timer.timeout.connect(self._tick)

        self.notice.setWordWrap(True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages, row, column = QStackedWidget(), QHBoxLayout(), QVBoxLayout(self)
        self._pages.addWidget(self.notice)
        row.setContentsMargins(4, 0, 4, 2)
        row.addWidget(self.player, 1)
        row.addSpacing(8)
        for box, tip in (
            (self.points, "The camera's point cloud"),
            (self.twin, "The cloth as the twin expects it to lie after the action"),
            (self.reach, "Where each arm can pick cloth up and lift it"),
        ):
            box.setToolTip(tip)
            box.setChecked(box is not self.reach)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(box)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self._pages, 1)
        column.addLayout(row)

    def show_arms(self, arms: Sequence[Manipulator]) -> None:
        """They are only read."""
        if arms is not self._arms:
            self._arms, self._postures = arms, []
            self._frame = self._viewpoint = self._pictured = None

    def show_state(self, state: State) -> None:
        self._state = state

    def show_frame(self, frame: Frame, camera_pose: Callable[[], Pose | None] | None = None) -> None:
        """A live frame comes with the way to ask where its camera is. A stored one holds its own pose."""
        self._frame, self._camera_pose = frame, camera_pose or (lambda: frame.table_from_camera)
        if camera_pose is None:
            self._pictured = None

    def sizeHint(self) -> QSize:
        return QSize(520, 420)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _tick(self) -> None:
        state, preview = self._state, None
        if state.plan and state.layout and self._arms and not state.checking:
            # A plan is traced from the measured joints, which are at its start only until the arms move.
            preview = self._tracing.answer(Preview.of, state.plan, self._arms, state.layout, may_start=not state.moving)
        self.preview = preview if isinstance(preview, Preview) else None
        self.player.offer(self.preview, playable=not state.moving)
        if self.view and not self.view.resting:
            self._follow_camera()
            self._draw(self.view)
        elif not (
            self.view or self._failed or state.busy or state.moving
        ):  # it would hold up the first proposal, or a stop
            self._load()

    def _load(self) -> None:
        # PyOpenGL would go by the desktop's kind, but Qt may well run through X on a Wayland desktop.
        if binding := _OPENGL_BINDINGS.get(QGuiApplication.platformName()):
            os.environ.setdefault("PYOPENGL_PLATFORM", binding)
        try:
            if isinstance(module := self._loading.answer(importlib.import_module, _VIEW_MODULE), ModuleType):
                self.view = view = module.SceneView()
                self._pages.setCurrentIndex(self._pages.addWidget(view))
        except Exception as error:  # PyOpenGL fails in many ways where a library is missing
            self._failed = True
            self.notice.setText(f"The 3-D view needs OpenGL. {error}\nEverything else works without it.")
            for box in (self.points, self.twin, self.reach):
                box.setEnabled(False)

    def _follow_camera(self) -> None:
        """Frames lag behind a camera that an arm carries, so the last cloud stays until that is still."""
        frame, seen, last, now_s = self._frame, self._state.observation, self._viewpoint, time.monotonic()
        if frame is None or (pose := self._camera_pose()) is None:  # uncalibrated, the table's plane gives the pose
            pose = seen.viewpoint.table_from_camera if seen else None
        if frame is None or pose is None:
            self._viewpoint = self._pictured = None
            return
        if not (last and last.intrinsics == frame.intrinsics and _near(last.table_from_camera, pose)):
            self._viewpoint = last = Viewpoint(frame.intrinsics, pose)
            self._pictured_s = now_s
        if self._pictured is None or now_s - self._pictured_s > _CLOUD_PERIOD_S:
            self._pictured_s, (shown, shown_from) = now_s, self._pictured or (frame, None)
            if shown_from is not last or changed_share(frame, shown) > _CHANGED_SHARE:
                self._pictured = frame, last

    def _draw(self, view: SceneView) -> None:
        state, layout = self._state, self._state.layout
        if state.obstacles.exceeds(self._obstacles) or self._obstacles.exceeds(state.obstacles):
            self._obstacles = state.obstacles  # their flicker is not worth a new reach map
        postures = [measured(arm) for arm in self._arms]
        if not (self._postures and all(map(_is_still, postures, self._postures, strict=False))):
            self._postures = postures
        mapped = self.reach.isChecked() and layout is not None and bool(self._arms)
        reach = (
            self._mapping.answer(reach_map, layout, self._arms, self._obstacles, may_start=not state.moving)
            if mapped
            else None
        )
        ghost = state.ghost if self.twin.isChecked() else None
        frame, viewpoint = self._pictured or (None, None)
        refusal, time_s = state.refusal, self.player.time_s

        # Stored frames come with a made-up cell, metres wide. They are all that there is to see.
        stored = state.observation if Mode.REPLAY in (state.mode, self.recorded_mode) else None
        if stored:
            bounds_m = geometry.cloth_bounds_m(stored)
            if self._layer("table", lambda: geometry.table_under(bounds_m), also=[stored]):
                view.look_at(bounds_m)
        elif self._layer("table", lambda: geometry.table(layout), also=[layout]):
            view.look_at(geometry.bounds_m(layout, jointed=any(arm.kinematics for arm in self._arms)))
        self._layer("obstacles", partial(geometry.obstacle_boxes, layout), state.obstacles, also=[layout])
        self._layer("camera", geometry.camera_frustum, self._viewpoint)
        self._layer(
            "points",
            partial(geometry.point_cloud, still=bool(stored)),
            frame if self.points.isChecked() else None,
            viewpoint,
        )
        self._layer("twin", geometry.twin_surface, ghost, GHOST)
        self._layer("paths", geometry.planned_paths, self.preview, ARM_COLORS)
        self._layer("refusal", lambda cause: geometry.refusal_marks(state.moves, cause.place_m, REFUSED), refusal)
        self._layer(
            "reach",
            partial(geometry.reach_tiles, viewpoint=viewpoint),
            reach if isinstance(reach, ReachMap) else None,
            ARM_COLORS,
            OUTLINE,
        )
        self._layer("arms", self._arm_shapes, self._postures, also=[refusal, self.preview, time_s])
        view.annotate(self._caption(mapped, reach), _blame(refusal))
        view.refresh()

    def _layer(self, name: str, build: Callable[..., Sequence[Shape]], *sources: object, also: object = None) -> bool:
        """Builds it anew if a source is another object, or `also` differs. It is empty while a source is None."""
        assert self.view
        if (last := self._drawn.get(name)) and same_objects(sources, last[1:]) and also == last[0]:
            return False
        self._drawn[name] = also, *sources
        self.view.show_layer(name, [] if any(each is None for each in sources) else build(*sources))
        return True

    def _arm_shapes(self, postures: list[Posture]) -> list[Shape]:
        """While they are shown where they would be, they stay faintly where they are."""
        if not postures:
            return []
        refusal, names = self._state.refusal, [arm.name for arm in self._arms]
        link, supposed = refusal.link if refusal else None, None
        if refusal and (refusal.joints_rad or link):
            supposed = [_as_refused(*each, refusal) for each in zip(self._arms, postures, strict=True)]
        elif self.preview and self.player.time_s > 0:
            supposed = self.preview.at(self.player.time_s)
        standing = geometry.arm_surface(list(map(capsules, self._arms, postures, strict=False)), ARM_COLORS)
        if supposed is None:
            return [standing]
        blamed = (names.index(link.arm), link.part, REFUSED) if link and link.arm in names else None
        shown = geometry.arm_surface(list(map(capsules, self._arms, supposed, strict=False)), ARM_COLORS, blamed)
        return [shown, geometry.faded(standing, 0.07)]

    def _caption(self, mapped: bool, reach: ReachMap | FoldstationError | None) -> list[tuple[str, str]]:
        caption = [(f"Refused. {self._state.refusal}", REFUSED)] if self._state.refusal else []
        if self.player.time_s > 0:
            caption.append(("Preview: nothing moves", INK))
        if isinstance(reach, ReachMap):
            alone = " alone" * (len(self._arms) > 1)
            caption += [(f"■ {arm.name}{alone}", color) for arm, color in zip(self._arms, ARM_COLORS, strict=False)]
            caption += [("■ both arms", OUTLINE)] * bool(alone) + [
                ("Faint: out of the camera's view", geometry.DECLARED)
            ]
        elif mapped:
            caption.append((str(reach or "Working out the reach."), INK))
        return caption


def _as_refused(arm: Manipulator, posture: Posture, refusal: UnsafeMotion) -> Posture:
    """A floating gripper goes to the place. An arm whose joints were not checked stays where it is."""
    if arm.name in refusal.joints_rad:
        return posture._replace(joints_rad=np.array(refusal.joints_rad[arm.name]))
    if refusal.place_m and refusal.link and refusal.link.arm == arm.name:
        return posture._replace(tip_m=np.array(refusal.place_m))
    return posture


def _blame(refusal: UnsafeMotion | None) -> tuple[Sequence[float], str, str] | None:
    if refusal is None or refusal.place_m is None:
        return None
    return refusal.place_m, ": ".join(refusal.link) if refusal.link else "refused here", REFUSED


def _is_still(now: Posture, before: Posture) -> bool:
    pairs = zip(now, before, strict=True)
    return all(one is other or (one is not None and other is not None and _near(one, other)) for one, other in pairs)


def _near(one: Any, other: Any) -> bool:
    return bool(np.abs(np.subtract(one, other, dtype=float)).max() < _JITTER)
