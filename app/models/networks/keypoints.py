"""The perception network: which pixels are cloth or another thing, and the cloth's kind, state, keypoints and flap."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.models.garments.garment import HIDDEN, VISIBLE
from app.models.networks.base import Network
from app.models.networks.blocks import Residual, convolution
from app.models.networks.keypoint_encoding import CROP_PX, GREY, HEATMAPS, KINDS, STRIDE_PX, TABLE_LEVEL
from app.models.networks.mobilenet import WIDTHS, Encoder

_SPREAD_CELLS = 0.6
_WINDOW = torch.cartesian_prod(torch.arange(-2, 3), torch.arange(-2, 3))
_NEUTRAL = GREY, GREY, GREY, TABLE_LEVEL, 0
_NEVER = -12.0


class KeypointMaps(NamedTuple):
    """Logits, but for the directions."""

    kinds: Tensor
    flat: Tensor
    masks: Tensor
    """(batch, 2, rows / 2, columns / 2): cloth, and other things."""
    up: Tensor
    """(batch, 2, rows / 4, columns / 4): towards the neck or the waistband."""
    flap: Tensor
    """(batch, 3, rows / 4, columns / 4): the flap that was folded last, and the way back in crop sides."""
    heat: Tensor
    """(batch, heatmaps, rows / 4, columns / 4), against 0 for the point's being hidden."""


class KeypointNetwork(Network):
    name = "keypoints"
    graph_file = "keypoints.onnx"
    learning_rate = 0.0025
    answer_type = KeypointMaps

    def __init__(self) -> None:
        super().__init__()
        self.encoder, widths = Encoder(len(_NEUTRAL)), (32, 48, 80, 96)
        self.sides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(WIDTHS, widths, strict=True))
        self.narrowings = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(widths[1:], widths, strict=False))
        self.mixers = nn.ModuleList(
            nn.Sequential(convolution(width, width), *(Residual(width) for _ in range(more)))
            for width, more in zip(widths, (1, 1, 3, 3), strict=True)
        )
        self.whole = nn.Sequential(nn.Linear(2 * widths[-1], widths[-1]), nn.ReLU())
        self.kinds, self.head = nn.Linear(widths[-1], len(KINDS)), nn.Conv2d(widths[0], HEATMAPS + 13, 1)
        self.flat = nn.Linear(widths[-1] + widths[1], 1)

    def prepare(self) -> None:
        self.encoder.load_pretrained()

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        if "flat.weight" not in state_dict and "kinds.bias" in state_dict:
            state_dict = self._widened(state_dict)
        return super().load_state_dict(state_dict, strict, assign)

    def _widened(self, narrow: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Version 1 saw colour and knew three kinds. With zeros for all that has been added, it answers as it did."""
        wide = {name: torch.full_like(new, "running_var" in name) for name, new in self.state_dict().items()}
        wide["kinds.bias"] += _NEVER + narrow["kinds.bias"].min()
        for name, old in narrow.items():
            if name in wide:
                wide[name][tuple(map(slice, old.shape))] = old
        return wide

    def forward(self, pictures: Tensor) -> KeypointMaps:
        """From (batch, rows, columns, 5) levels of colour and of `height_levels`."""
        neutral = torch.tensor(_NEUTRAL, device=pictures.device)
        levels = self.encoder(((pictures.float() - neutral) / 58).permute(0, 3, 1, 2))
        features = self.mixers[-1](self.sides[-1](levels[-1]))
        whole = self.whole(torch.cat([features.amax(dim=(2, 3)), features.mean(dim=(2, 3))], dim=1))
        pyramid = [features + whole[..., None, None]]
        for k in (2, 1, 0):
            above = self.narrowings[k](pyramid[-1])
            with torch.autocast("cuda", enabled=False) if above.is_cuda else nullcontext():  # in half precision
                above = functional.interpolate(above, scale_factor=2.0, mode="bilinear")
            pyramid.append(self.mixers[k](above + self.sides[k](levels[k])))
        heat, cloth, up, thing, flap = self.head(pyramid[-1]).float().split([HEATMAPS, 4, 2, 4, 3], dim=1)
        flat = self.flat(torch.cat([whole, pyramid[-2].amax(dim=(2, 3))], dim=1))
        masks = functional.pixel_shuffle(torch.cat([cloth, thing], dim=1), 2)
        return KeypointMaps(self.kinds(whole).float(), flat.float(), masks, up, flap, 3 * heat - 7)

    def losses(
        self, pictures: Tensor, masks: Tensor, flap: Tensor, labels: Tensor, channels: Tensor, points: Tensor
    ) -> dict[str, Tensor]:
        """The arguments are a `KeypointBatch`."""
        answer, (kinds, kind_weight, flat, has_masks), ups = self(pictures), labels[:, :4].T, labels[:, 4:]
        beliefs = answer.kinds.log_softmax(dim=1)
        any_cloth = beliefs[:, 1:].logsumexp(dim=1)
        named = torch.column_stack([beliefs, any_cloth]).gather(1, kinds.long()[:, None])[:, 0]
        errors = functional.binary_cross_entropy_with_logits(answer.masks, masks, reduction="none").mean(dim=(2, 3))
        shares, truth = answer.masks[:, 0].sigmoid(), masks[:, 0]
        dice = 1 - (2 * (shares * truth).sum(dim=(1, 2)) + 20) / ((shares + truth).sum(dim=(1, 2)) + 20)
        on_cloth = functional.avg_pool2d(masks[:, :1], 2)[:, 0]
        on_flap = functional.binary_cross_entropy_with_logits(answer.flap[:, 0], flap[:, 0], reduction="none")
        unsure = functional.binary_cross_entropy_with_logits(answer.flat[:, 0], flat.clamp(min=0), reduction="none")
        return {
            "type": -0.7 * torch.lerp(torch.where(kinds > 0, any_cloth, named), named, kind_weight).mean(),
            "mask": ((7 * errors[:, 0] + 3 * errors[:, 1] + 1.5 * dice) * has_masks).mean(),
            "flat": (unsure * (flat >= 0)).mean(),
            "up": (_mean_on((answer.up - ups[..., None, None]).square().sum(dim=1), on_cloth) * ups.any(dim=1)).mean(),
            "flap": (
                (_mean_on(on_flap, on_cloth) * (flat >= 0)).mean()
                + 4 * _mean_on((answer.flap[:, 1:] - flap[:, 1:]).abs().sum(dim=1), flap[:, 0] > 0.9).mean()
            ),
            **_keypoint_losses(answer.heat, channels, points),
        }

    def errors(
        self, pictures: Tensor, masks: Tensor, flap: Tensor, labels: Tensor, channels: Tensor, points: Tensor
    ) -> dict[str, Tensor]:
        """A point's distance from its heatmap's peak is in percent of the crop's side."""
        answer, (kinds, kind_weight, flat, has_masks) = self(pictures), labels[:, :4].T
        heat, cells = _own_heatmaps(answer.heat, channels), _cells(points)
        places = torch.cartesian_prod(*[torch.arange(heat.shape[-1], device=heat.device)] * 2).flip(1)
        # A towel's corners share a heatmap, so each is looked for in the part that is nearest to it.
        distances = (places - cells[..., None, :]).norm(dim=-1)
        rivals = (channels[:, :, None] == channels[:, None]) & (points[:, None, :, 2] > 0)
        nearest = (distances[:, None] + 1e6 * ~rivals[..., None]).amin(dim=2)
        found = _around(heat, places[(heat.flatten(2) - 1e3 * (distances > nearest)).argmax(dim=2)])
        seen, truth = answer.masks[:, 0] > 0, masks[:, 0] > 0.5
        missed = (seen ^ truth).sum(dim=(1, 2)) / (seen | truth).sum(dim=(1, 2)).clamp(min=1)
        return {
            "keypoint_percent": 100 * STRIDE_PX / CROP_PX * (found - cells).norm(dim=2)[points[..., 2] == VISIBLE],
            "wrong_type_percent": 100.0
            * (answer.kinds.argmax(dim=1) != kinds)[(kinds < len(KINDS)) & (kind_weight == 1)],
            "wrong_state_percent": 100.0 * ((answer.flat[:, 0] > 0) != flat)[flat >= 0],
            "wrong_mask_percent": 100 * missed[has_masks > 0],
        }


def _keypoint_losses(all_heat: Tensor, channels: Tensor, points: Tensor) -> dict[str, Tensor]:
    heat = _own_heatmaps(all_heat, channels)
    total = functional.softplus(heat.logsumexp(dim=(-2, -1)))
    heat, cells, visible = heat - total[..., None, None], _cells(points), points[..., 2] == VISIBLE
    across, down = (_bell(cells[..., axis], heat.shape[-1 - axis]) for axis in (0, 1))
    spread = -(heat * down[..., None] * across[..., None, :]).sum(dim=(2, 3))
    misses = (_around(heat, cells.round().long()) - cells).abs().sum(dim=2)
    # Each picture counts alike, or a T-shirt would outweigh three towels.
    weights = (points[..., 2] > 0).sum(dim=1, keepdim=True).clamp(min=1).rsqrt() / (3 * len(points))
    return {
        "heat": (weights * (spread * visible + total * (points[..., 2] == HIDDEN))).sum(),
        "peak": (weights * misses * visible).sum(),
    }


def _around(heat: Tensor, cells: Tensor) -> Tensor:
    """The centre of mass of the 5×5 cells round one (x, y) cell of each of (..., rows, columns) maps."""
    rows, columns = heat.shape[-2:]
    near = cells[..., None, :] + _WINDOW.to(cells.device)
    x, y = near[..., 0].clamp(0, columns - 1), near[..., 1].clamp(0, rows - 1)
    values = heat.flatten(-2).gather(-1, y * columns + x) - 50 * ((x != near[..., 0]) | (y != near[..., 1]))
    return (values.softmax(dim=-1)[..., None] * near).sum(dim=-2)


def _cells(points: Tensor) -> Tensor:
    return (points[..., :2] + 0.5) / STRIDE_PX - 0.5


def _own_heatmaps(heat: Tensor, channels: Tensor) -> Tensor:
    return heat.take_along_dim(channels[..., None, None], dim=1)


def _mean_on(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(dim=(1, 2)) / (weights.sum(dim=(1, 2)) + 1)


def _bell(centres: Tensor, cells: int) -> Tensor:
    offsets = torch.arange(cells, device=centres.device) - centres[..., None]
    return (-0.5 * (offsets / _SPREAD_CELLS) ** 2).softmax(dim=-1)
