"""Foldstation's own cloth simulator."""

import copy
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from app.models.arrays import Affine, Floats, Indices, Points3
from app.models.cloth.cloth import Cloth, Fabric
from app.models.cloth.grasp_faults import Fingers
from app.models.cloth.mesh import Mesh
from app.models.cloth.pbd_kernels import Material, Tethers, simulate
from app.models.geometry import lifted
from app.models.motion.primitives import PickPlace


class _Grip(NamedTuple):
    vertices: Indices
    lengths_m: Floats
    anchor_offset_m: Points3
    """From the tip to the middle of the held layers."""


class ParticleCloth(Cloth):
    """Particles joined by links, with layers that stack, and friction."""

    def __init__(self, mesh: Mesh, fabric: Fabric, table_from_cloth: Affine | None = None) -> None:
        super().__init__(mesh, fabric, table_from_cloth)
        self._material = _material(mesh, fabric)

    def copy(self) -> ParticleCloth:
        """An independent cloth at rest in the same shape, whose grasps all hold."""
        other = copy.copy(self)
        other.fingers = Fingers(self.fingers.reach_m)
        other.lay(self.positions_m)
        return other

    def reshaped(self, positions_m: Points3) -> ParticleCloth:
        """A copy in a slightly different shape, whose links have grown or shrunk to match, so that it stays so."""
        other, (links, terms) = self.copy(), (self._material.links, self._material.link_terms.copy())
        other.lay(positions_m)
        old, new = (np.square(np.diff(at[links], axis=1)).sum(axis=(1, 2)) for at in (self.positions_m, positions_m))
        terms[:, 0] *= np.clip(new / (old + 1e-12), 0.8, 1.25)
        other._material = self._material._replace(link_terms=terms)
        return other

    def after(self, carry: PickPlace) -> ParticleCloth:
        """A copy on which the action has been made."""
        other = self.copy()
        if carry.arms:
            other.perform(carry.path(other._top_m))
        return other

    @property
    def _step_s(self) -> float:
        return self._material.step_s

    def lay(self, positions_m: Points3) -> None:
        super().lay(positions_m)
        self._before_m = self.positions_m.copy()
        self._grips: dict[int, _Grip] = {}

    def _hold(self, gripper: int, tip_m: Points3, vertices: Indices) -> None:
        anchor_m = lifted(tip_m[:2], self.positions_m[vertices, 2].mean())
        lengths_m = np.linalg.norm(self.positions_m[vertices] - anchor_m, axis=1)
        self._grips[gripper] = _Grip(vertices, lengths_m, anchor_m - tip_m)

    def _let_go(self, gripper: int) -> None:
        del self._grips[gripper]

    def _simulate(self, from_m: Mapping[int, Points3], to_m: Mapping[int, Points3], steps: int) -> None:
        grips = self._grips
        vertices = np.concatenate([np.empty(0, np.int64), *(grip.vertices for grip in grips.values())])
        lengths_m = np.concatenate([np.empty(0), *(grip.lengths_m for grip in grips.values())])
        start_m, end_m = (
            np.reshape(
                [tips_m[key] + grip.anchor_offset_m for key, grip in grips.items() for _ in grip.vertices], (-1, 3)
            )
            for tips_m in (from_m, to_m)
        )
        simulate(self.positions_m, self._before_m, self._material, Tethers(vertices, lengths_m, start_m, end_m), steps)


def _material(mesh: Mesh, fabric: Fabric) -> Material:
    # Shuffled, neighbours in the list rarely share a vertex: the processor overlaps them, and no direction leads.
    order = np.random.default_rng(0).permutation(len(mesh.edges) + len(mesh.spans))
    links, is_span = np.vstack([mesh.edges, mesh.spans])[order], order >= len(mesh.edges)
    lengths_m = np.linalg.norm(np.diff(mesh.rest_m[links], axis=1)[:, 0], axis=1)
    kind = is_span.astype(int) + (lengths_m > np.where(is_span, 1.7, 1.25) * mesh.spacing_m)  # thread, shear, bend
    # Diagonals give way when pushed, or the mesh would crease only along its own lines.
    pulled = np.array([1.0, 0.9, 0.017 * fabric.stiffness])
    pushed = np.array([0.8, 0.025 * fabric.stiffness, 0.017 * fabric.stiffness])
    pushed = np.where(fabric.starched & ~is_span, pushed[0], pushed[kind])
    creased = np.array([0.0, 0.0, 0.02 * fabric.stiffness * fabric.spring])
    return Material(
        rest_m=mesh.rest_m.astype(np.float32),
        triangles=mesh.triangles.astype(np.uint32),
        links=links.astype(np.uint32),
        link_terms=np.column_stack([lengths_m**2, pulled[kind], pushed, creased[kind]]).astype(np.float32),
        patches=mesh.curvature[0].astype(np.uint32),
        patch_weights=mesh.curvature[1].astype(np.float32),
        step_s=mesh.spacing_m / (16 * mesh.area_m2**0.25),  # the same sag at any size and fineness
        spacing_m=mesh.spacing_m,
        thickness_m=float(fabric.thickness_m),
        table_friction=fabric.table_friction,
        layer_friction=fabric.layer_friction,
        drag_per_s=5.0,
    )
