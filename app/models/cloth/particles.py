"""Foldstation's own cloth simulator."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Affine, Floats, Indices, Points3
from app.models.cloth.body import Cloth
from app.models.cloth.dynamics import Material, Tethers, simulate
from app.models.cloth.fabric import Fabric
from app.models.cloth.folds import Carry
from app.models.cloth.mesh import Mesh
from app.models.geometry import lifted, transform

_RESTING_M_S = 0.012
_RESTING_AFTER_S = 0.04


@dataclass(frozen=True, eq=False)
class _Grip:
    vertices: Indices
    lengths_m: Floats
    tip_m: Points3
    anchor_offset_m: Points3


class ParticleCloth(Cloth):
    """Particles joined by links, with layers that stack, and friction."""

    def __init__(self, mesh: Mesh, fabric: Fabric, table_from_cloth: Affine | None = None) -> None:
        super().__init__(mesh, fabric)
        self._material = _material(mesh, fabric)
        flat_m = mesh.rest_m if table_from_cloth is None else transform(table_from_cloth, mesh.rest_m)
        self.lay(lifted(flat_m, fabric.thickness_m / 2))

    def lay(self, positions_m: Points3) -> None:
        """Put the cloth down at rest in this shape."""
        self.positions_m = np.array(positions_m, np.float32, order="C")
        self._before_m = self.positions_m.copy()
        self._grips: dict[int, _Grip] = {}
        self._owed_s = 0.0
        self._resting = True
        self._watched_m, self._watched_s = self.positions_m.copy(), 0.0

    def copy(self) -> "ParticleCloth":
        """An independent cloth at rest in the same shape."""
        other = copy.copy(self)
        other.lay(self.positions_m)
        return other

    def after(self, carry: Carry) -> "ParticleCloth":
        """A copy on which the action has been made."""
        other = self.copy()
        if len(carry.picks_m):
            other.fold(*carry)
        return other

    @property
    def resting(self) -> bool:
        return self._resting

    def _hold(self, gripper: int, tip_m: Points3, vertices: Indices) -> None:
        anchor_m = lifted(tip_m[:2], self.positions_m[vertices, 2].mean())
        lengths_m = np.linalg.norm(self.positions_m[vertices] - anchor_m, axis=1)
        self._grips[gripper] = _Grip(vertices, lengths_m, tip_m, anchor_m - tip_m)

    def release(self, gripper: int) -> None:
        if self._grips.pop(gripper, None):
            self._wake()

    def advance(self, tips_m: Mapping[int, Points3], duration_s: float) -> None:
        old = self._grips
        new = {key: replace(grip, tip_m=np.array(tips_m.get(key, grip.tip_m), float)) for key, grip in old.items()}
        if any((new[key].tip_m != old[key].tip_m).any() for key in old):
            self._wake()
        if self._resting:
            return
        steps, self._owed_s = divmod(self._owed_s + duration_s, self._material.step_s)
        if steps:
            simulate(self.positions_m, self._before_m, self._material, _tethers(old, new), int(steps))
            self._grips = new
            self._watch(steps * self._material.step_s)

    def _wake(self) -> None:
        self._resting = False
        self._watched_m, self._watched_s = self.positions_m.copy(), 0.0

    def _watch(self, elapsed_s: float) -> None:
        """Contacts tremble from step to step, so rest is judged by the way travelled over many."""
        self._watched_s += elapsed_s
        if self._watched_s >= _RESTING_AFTER_S:
            still = np.abs(self.positions_m - self._watched_m).max() < _RESTING_M_S * self._watched_s
            self._wake()
            if still:
                self._resting, self._before_m = True, self.positions_m.copy()


def _tethers(old: Mapping[int, _Grip], new: Mapping[int, _Grip]) -> Tethers:
    def anchors_m(grips: Mapping[int, _Grip]) -> Floats:
        each = [np.tile(grip.tip_m + grip.anchor_offset_m, (len(grip.vertices), 1)) for grip in grips.values()]
        return np.vstack([np.empty((0, 3)), *each])

    vertices = np.concatenate([np.empty(0, np.int64), *(grip.vertices for grip in old.values())])
    lengths_m = np.concatenate([np.empty(0), *(grip.lengths_m for grip in old.values())])
    return Tethers(vertices, lengths_m, anchors_m(old), anchors_m(new))


def _material(mesh: Mesh, fabric: Fabric) -> Material:
    # Shuffled, neighbours in the list rarely share a vertex: the processor overlaps them, and no direction leads.
    links = np.random.default_rng(0).permutation(mesh.links)
    lengths_m = np.linalg.norm(np.diff(mesh.rest_m[links], axis=1)[:, 0], axis=1)
    kind = np.digitize(lengths_m / mesh.spacing_m, [1.25, 1.7])  # thread, shear, bend
    # Diagonals give way when pushed, or the mesh would crease only along its own lines.
    pulled = np.array([1.0, 0.9, 0.012 * fabric.stiffness])
    pushed = np.array([0.8, 0.02 * fabric.stiffness, 0.012 * fabric.stiffness])
    return Material(
        rest_m=mesh.rest_m.astype(np.float32),
        triangles=mesh.triangles.astype(np.uint32),
        links=links.astype(np.uint32),
        link_terms=np.column_stack([lengths_m**2, pulled[kind], pushed[kind]]).astype(np.float32),
        step_s=mesh.spacing_m / (16 * mesh.area_m2**0.25),  # the same sag at any size and fineness
        spacing_m=mesh.spacing_m,
        thickness_m=float(fabric.thickness_m),
        table_friction=0.9 * fabric.friction,
        layer_friction=0.5 * fabric.friction,
        drag_per_s=5.0,
    )
