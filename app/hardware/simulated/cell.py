"""The simulated cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.hardware.cell import Cell
from app.hardware.cell_file import CellFile, Simulation
from app.hardware.manipulator import measure
from app.hardware.simulated.arms import SimulatedArm, simulated_manipulators
from app.hardware.simulated.camera import SimulatedCamera
from app.hardware.simulated.clock import SimulatedClock
from app.hardware.simulated.rehearsal import intrinsics_of, looked_at_m, standing_obstacles
from app.hardware.simulated.wardrobe import Wardrobe
from app.hardware.simulated.world import World
from app.models.arrays import Floats, Pose
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Cloth, Fabric
from app.models.cloth.grasp_faults import GRIPPERS
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import crumple
from app.models.cloth.render import Scene
from app.models.cloth.sensor import SensorNoise
from app.models.errors import BadInput, ClothOutOfView
from app.models.frame import Frame
from app.models.geometry import similarity
from app.models.layout import Layout, Mode, open_table

_FOCAL_PER_SHORT_SIDE = 1.25
"""44° across the picture's short side, like a RealSense's colour camera."""
_POSES_TRIED, _VIEW_MARGIN = 40, 0.02


@dataclass(eq=False, kw_only=True)
class SimulatedCell(Cell):
    camera: SimulatedCamera
    world: World
    """The truth, for scoring and oracles. No policy sees it."""
    next_cloth: Callable[[], Cloth] | None = None
    wardrobe: Wardrobe | None = None

    @property
    def cloth_centre_m(self) -> Floats:
        """(2,): where a cloth is laid. That is the table's origin, and in a rehearsal what the camera looks at."""
        return looked_at_m(self.world.scene.viewpoint.table_from_camera) if self.mode is Mode.REHEARSAL else np.zeros(2)

    async def capture_empty_table(self) -> Frame:
        return self._calibrated(await self.camera.capture(with_cloth=False))

    async def settle(self) -> None:
        await self.camera.settle()

    def crumple_cloth(self, rng: np.random.Generator) -> None:
        # On a copy where there can be one, since the camera draws the cloth meanwhile.
        cloth = self.world.cloth
        crumple(heap := cloth.copy() if isinstance(cloth, ParticleCloth) else cloth, rng)
        cloth.lay(heap.positions_m)

    def true_cloth(self) -> Cloth:
        return self.world.cloth

    def lay_new_cloth(self) -> None:
        if self.next_cloth is None:
            super().lay_new_cloth()
        elif self.wardrobe and self.wardrobe.towel_m:
            self.world.cloth = self._cloth_in_view(self.next_cloth) or self.next_cloth()
        else:
            self.world.cloth = self.next_cloth()

    def lay_towel(self, sides_m: tuple[float, float]) -> bool:
        if not (self.wardrobe and self.next_cloth):
            return False
        if self.wardrobe.kind != "towel":
            raise BadInput("Only a towel has two sides to give, and the simulated cloth is not set to be a towel.")
        last_m, self.wardrobe.towel_m = self.wardrobe.towel_m, sides_m
        if (cloth := self._cloth_in_view(self.next_cloth)) is None:
            self.wardrobe.towel_m = last_m
            raise ClothOutOfView(
                "A towel of {:.0f} by {:.0f} cm does not fit in the camera's view. ".format(*np.multiply(100, sides_m))
                + "Give a smaller one, or raise the camera in the cell file."
            )
        self.world.cloth = cloth
        return True

    def _cloth_in_view(self, next_cloth: Callable[[], Cloth]) -> Cloth | None:
        """A size that was typed may fit at only some turns."""
        viewpoint = self.world.scene.viewpoint
        size_px = viewpoint.intrinsics.width, viewpoint.intrinsics.height
        for _ in range(_POSES_TRIED):
            shares = viewpoint.to_pixels((cloth := next_cloth()).positions_m) / size_px
            if np.abs(shares - 0.5).max() < 0.5 - _VIEW_MARGIN:
                return cloth
        return None


def simulated_cell(
    cloth: Cloth,
    scene: Scene,
    layout: Layout | None = None,
    *,
    table_from_camera: Pose | None = None,
    paced: bool = False,
    name: str = "simulated",
) -> SimulatedCell:
    """A cell around any cloth and scene. The layout is `open_table()` unless given.

    `table_from_camera` is the calibration that the cell believes; without one it is the scene's true pose.
    """
    layout, clock = layout or open_table(), SimulatedClock(paced)
    manipulators = simulated_manipulators(layout, clock)
    world = World(cloth, scene, measure(manipulators))
    clock.on_tick = lambda duration_s: world.follow(measure(manipulators), duration_s)
    for each in manipulators:
        if isinstance(each.arm, SimulatedArm) and layout.arms[each.name].senses_contact:
            each.arm.free_share = partial(world.free_share, each.table_from_base)
    return SimulatedCell(
        name=name,
        mode=Mode.SIMULATION,
        layout=layout,
        clock=clock,
        camera=SimulatedCamera(world, clock, watched=paced),
        manipulators=manipulators,
        table_from_camera=scene.viewpoint.table_from_camera if table_from_camera is None else table_from_camera,
        world=world,
    )


def cell_with_towel(name: str, file: CellFile, seed: int, paced: bool) -> SimulatedCell:
    """The cell that a file describes, with the cloth of its `simulated` section. A real one is rehearsed."""
    given, rng = file.simulated or Simulation(), np.random.default_rng(seed)
    wardrobe, fabric = Wardrobe(given, seed), Fabric(given.thickness_m, given.stiffness, given.friction)

    def next_cloth() -> Cloth:
        turn_rad, bearing_rad = rng.uniform(-np.pi, np.pi, 2)
        shift_m = given.shift_m * np.sqrt(rng.uniform()) * np.array([np.cos(bearing_rad), np.sin(bearing_rad)])
        cloth = ParticleCloth(wardrobe.mesh(), fabric, similarity(turn_rad, centre_m + shift_m))
        cloth.fingers = GRIPPERS[given.gripper].fingers(rng.spawn(1)[0])  # which leaves the seed's poses as they are
        return cloth

    viewpoint, rehearsed = _viewpoint(file, given), file.mode is Mode.LIVE
    centre_m = looked_at_m(viewpoint.table_from_camera) if rehearsed else np.zeros(2)
    scene = Scene(viewpoint, SensorNoise(depth_m=given.depth_noise_m), seed)
    scene.solids = list(given.objects.values())
    cell = simulated_cell(next_cloth(), scene, file, paced=paced, name=name)
    cell.next_cloth, cell.wardrobe = next_cloth, wardrobe
    if rehearsed:
        cell.mode = Mode.REHEARSAL
        scene.solids += standing_obstacles(file)
        for arm, section in file.arms.items():
            section.checked_kinematics(arm)
    if file.wrist_camera:
        carrier = cell.manipulators[list(file.arms).index(file.wrist_camera.arm)]
        carrier.tip_from_camera = file.wrist_camera.tip_from_camera.matrix
        cell.table_from_camera, cell.world.wrist_camera = None, cell.camera_pose
    return cell


def _viewpoint(file: CellFile, given: Simulation) -> Viewpoint:
    """A real cell's own, at its picture pose. The `simulated` section makes up for what its file does not say."""
    lens = intrinsics_of(file) if file.camera else None
    lens = lens or Intrinsics.centred(*given.resolution_px, _FOCAL_PER_SHORT_SIDE * min(given.resolution_px))
    if file.wrist_camera:
        carrier = simulated_manipulators(file, SimulatedClock(False))[list(file.arms).index(file.wrist_camera.arm)]
        return Viewpoint(lens, carrier.table_from_tip() @ file.wrist_camera.tip_from_camera.matrix)
    if file.camera and file.table_from_camera:
        return Viewpoint(lens, file.table_from_camera.matrix)
    return Viewpoint(lens, looking_down(given.camera_height_m, np.radians(given.camera_tilt_deg)))
