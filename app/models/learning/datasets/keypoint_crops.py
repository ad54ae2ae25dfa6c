"""Random crops of labelled scenes. They are chosen with the scene, and cut and recoloured where the network trains."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from app.models.arrays import ColorImage, Floats, Indices
from app.models.garments.garment import GARMENTS, HIDDEN, clockwise_order, upwards
from app.models.geometry import similarity, transform
from app.models.keypoints.coco import ANY_CLOTH
from app.models.keypoints.crops import Crop, close_up, overview, upright_close_up
from app.models.learning.synthetic.canvas import SIZE_PX
from app.models.learning.synthetic.scenes import LabelledScene
from app.models.networks.keypoint_encoding import CROP_PX, GREY, KINDS, STRIDE_PX, TABLE_LEVEL, height_levels

CROPS_PER_SCENE = 8
_SLOTS = max(len(kind.keypoints) for kind in GARMENTS.values())
_FLAP_STEP_PX = 2.0
_HEAP_KIND_WEIGHT = 0.3
_UNIT_FROM_SCENE, _UNIT_FROM_CROP = (
    np.array([[2 / w, 0, 1 / w - 1], [0, 2 / h, 1 / h - 1], [0, 0, 1]]) for w, h in (SIZE_PX, (CROP_PX, CROP_PX))
)


class PackedScene(NamedTuple):
    """After the planes, one row for each crop."""

    planes: ColorImage
    """(10, rows, columns): colour, height, measured, cloth, thing, flap, and the flap's way back."""
    placings: Floats
    """From a crop to the scene, each spanning -1 to 1."""
    labels: Floats
    """The kind, how much naming it counts, whether it lies flat or -1, whether masks are known, and the way up."""
    channels: Indices
    """The heatmap of each point."""
    points: Floats


class KeypointBatch(NamedTuple):
    pictures: Tensor
    masks: Tensor
    flap: Tensor
    labels: Tensor
    channels: Tensor
    points: Tensor


def packed(scene: LabelledScene, rng: np.random.Generator | None) -> PackedScene:
    """Without a generator, it has only the close-up that the detector would take."""
    shares = [cv2.convertScaleAbs(part, alpha=255) for part in (scene.cloth, scene.thing, scene.flap[..., 0])]
    back = [cv2.add(way / _FLAP_STEP_PX, 128, dtype=cv2.CV_8U) for way in cv2.split(scene.flap)[1:]]
    planes = np.array(
        [*cv2.split(scene.color), *cv2.split(height_levels(scene.height_m, scene.measured)), *shares, *back]
    )
    upright = upright_close_up(scene.outline_px, _up(scene.kind, scene.points))
    crops = [_random_crop(scene, upright, rng) for _ in range(CROPS_PER_SCENE)] if rng else [(upright, True)]
    rows = [_labelled(scene, *crop) for crop in crops]
    return PackedScene(planes, *(np.array(part) for part in zip(*rows, strict=True)))


def _random_crop(scene: LabelledScene, upright: Crop, rng: np.random.Generator) -> tuple[Crop, bool]:
    """And whether it is a close-up, of which those of a distant cloth would be too blurred to be many."""
    mirror, quarter = np.diag([rng.choice([-1.0, 1.0]), 1]), similarity(rng.integers(4) * np.pi / 2)[:2, :2]
    if rng.random() > (0.65 if np.ptp(scene.outline_px, axis=0).max() > 100 else 0.25):
        zoom = 1 + np.abs(rng.normal(0, (0.1, 0.22)))
        part = overview(*SIZE_PX).changed(np.diag(zoom), (zoom - 1) * rng.uniform(-0.5, 0.5, 2) * CROP_PX)
        return part.changed(quarter @ mirror), False
    if rng.random() < 0.3:  # as when the overview has mistaken the way up
        upright = close_up(scene.outline_px, rng.uniform(-np.pi, np.pi))
    turn = similarity(rng.normal(0, 0.12), scale=rng.uniform(0.82, 1.12))[:2, :2] @ (
        np.eye(2) + rng.normal(0, 0.035, (2, 2))
    )
    has_top = _up(scene.kind, scene.points).any()
    return upright.changed(turn @ mirror @ (np.eye(2) if has_top else quarter), rng.normal(0, 4, 2)), True


def _labelled(scene: LabelledScene, crop: Crop, is_close_up: bool) -> tuple[Floats, Floats, Indices, Floats]:
    points, channels = np.zeros((_SLOTS, 3), np.float32), np.zeros(_SLOTS, np.int64)
    if scene.kind in GARMENTS and len(scene.points):
        pixels, seen = transform(crop.from_picture, scene.points[:, :2]), scene.points[:, 2]
        outside = ((pixels < 0) | (pixels > CROP_PX - 1)).any(axis=1)
        order = clockwise_order(scene.kind, pixels, seen)
        points[: len(order)] = np.column_stack([pixels, np.where(outside, np.minimum(seen, HIDDEN), seen)])[order]
        channels[: len(order)] = GARMENTS[scene.kind].heatmaps
    kind_weight = is_close_up * (1.0 if scene.flat != 0 or len(scene.points) else _HEAP_KIND_WEIGHT)
    labels = (*KINDS, ANY_CLOTH).index(scene.kind), kind_weight, scene.flat if is_close_up else -1, scene.has_masks
    placing = (_UNIT_FROM_SCENE @ np.linalg.inv(_UNIT_FROM_CROP @ crop.from_picture))[:2]
    return (
        placing.astype(np.float32),
        np.array([*labels, *_up(scene.kind, points)], np.float32),
        channels,
        points * is_close_up,
    )


def _up(kind: str | None, points: Floats) -> Floats:
    return upwards(kind, np.where(points[:, 2:] > 0, points[:, :2], np.nan)) if len(points) else np.zeros(2)


def cropped(planes: Tensor, placings: Tensor, labels: Tensor, *keypoints: Tensor, varied: bool = True) -> KeypointBatch:
    """From the parts of `PackedScene`s, with one crop of each."""

    def sampled(part: Tensor, stride: int, beyond: str = "zeros") -> Tensor:
        grid = functional.affine_grid(
            placings, [len(part), 1, CROP_PX // stride, CROP_PX // stride], align_corners=False
        )
        return functional.grid_sample(part.float(), grid, align_corners=False, padding_mode=beyond)

    color, height, measured = sampled(planes[:, :5], 1, "border").split([3, 1, 1], dim=1)
    if varied:
        color, height, measured = _varied(color, height, measured)
    inside = sampled(torch.ones_like(planes[:, :1]), 1)
    pictures = torch.cat(
        [GREY + (color - GREY) * inside, TABLE_LEVEL + (height - TABLE_LEVEL) * inside, measured * inside], dim=1
    )
    on_flap, back = sampled(planes[:, 7:], STRIDE_PX).split([1, 2], dim=1)
    to_crop = torch.linalg.inv_ex(placings[..., :2])[0] * _FLAP_STEP_PX / torch.tensor(SIZE_PX, device=planes.device)
    flap = torch.cat([on_flap / 255, torch.einsum("bij,bjyx->biyx", to_crop, back - 128)], dim=1)
    masks = functional.avg_pool2d(sampled(planes[:, 5:7], 1), 2) / 255
    return KeypointBatch(pictures.permute(0, 2, 3, 1), masks.clamp(0, 1), flap, labels, *keypoints)


def _varied(color: Tensor, height: Tensor, measured: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Through another camera, which may be grey, or lack colour or depth."""
    count, device = len(color), color.device

    def uniform(low: float = 0.0, high: float = 1.0, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(count, channels, 1, 1, device=device)

    order = (uniform(channels=3) * (uniform() < 0.4) + 1e-6 * torch.arange(3, device=device)[:, None, None]).argsort(
        dim=1
    )
    color = color.take_along_dim(order, dim=1) / 255 * uniform(0.9, 1.1, channels=3)
    color = torch.lerp(color.mean(dim=1, keepdim=True), color, uniform(0.5, 1.35) * (uniform() > 0.15))
    color = torch.lerp(uniform(0, 0.8), color, uniform(0.6, 1.25)).clamp(0, 1) ** uniform(-0.4, 0.45).exp()
    sharpness = uniform(-1, 0.8) * (uniform() < 0.4)
    color = color + sharpness * (color - functional.avg_pool2d(color, 3, 1, 1, count_include_pad=False))
    color = (255 * color + 9 * uniform() ** 3 * torch.randn_like(color)).clamp(0, 255)
    lacking = uniform()
    has_depth = lacking > 0.25
    has_color = (lacking < 0.92) | (measured.mean(dim=(2, 3), keepdim=True) < 180)
    height = TABLE_LEVEL + (height - TABLE_LEVEL) * uniform(0.85, 1.15) * has_depth
    return torch.where(has_color, color, GREY), height, measured * has_depth
