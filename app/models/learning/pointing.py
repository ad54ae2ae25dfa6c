"""A head that points at one spot of a map, more finely than its cells."""

from math import isqrt
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.models.learning.blocks import cell_centres

_HIDDEN = 32
_REACH_CELLS = 2.0
_LEAST_SPREAD = 0.006
_PEAK_WIDTH = 5 / 32
_SPENT = -60.0


class Votes(NamedTuple):
    """Each cell's share of belief, and where near itself it would put the point."""

    log_shares: Tensor
    """(batch, cells²)"""
    points: Tensor
    """(batch, cells², 2)"""
    spreads: Tensor
    """(batch, cells²)"""
    span: float = 1.0
    """The map reaches this far from the window's middle."""

    @property
    def heat(self) -> Tensor:
        cells = isqrt(self.log_shares.shape[1])
        return self.log_shares.exp().unflatten(1, (cells, cells))

    def surprise(self, truth: Tensor) -> Tensor:
        """The negative log likelihood of (..., batch, 2) points, which stays sound when two answers are right."""
        x, y = (self.points[..., axis] - truth[..., axis, None] for axis in range(2))
        distances = (x.square() + y.square() + 1e-8).sqrt()
        return -(self.log_shares - 2 * self.spreads.log() - distances / self.spreads).logsumexp(dim=-1)

    def best(self) -> Tensor:
        """(batch, 2)"""
        return self._mean_of(self._strongest(self.log_shares))

    def peaks(self, count: int) -> tuple[Tensor, Tensor]:
        """The mean of the votes around each of the strongest peaks, (batch, count, 2), and the log of their share."""
        left, found = self.log_shares, []
        for _ in range(count):
            shares = self._strongest(left)
            found.append((self._mean_of(shares), shares.logsumexp(dim=1)))
            left = left.masked_fill(shares > -torch.inf, _SPENT)
        points, log_shares = (torch.stack(part, dim=1) for part in zip(*found, strict=True))
        return points, log_shares

    def _strongest(self, log_shares: Tensor) -> Tensor:
        """The log shares around their peak, and -inf elsewhere."""
        heat = self._replace(log_shares=log_shares).heat
        centres, peak = cell_centres(heat), functional.avg_pool2d(heat[:, None], 3, 1, 1).flatten(1).argmax(dim=1)
        x, y = ((centres[:, axis] - centres[peak, axis, None]).abs() for axis in range(2))
        return log_shares.masked_fill(torch.maximum(x, y) >= _PEAK_WIDTH / self.span, -torch.inf)

    def _mean_of(self, log_shares: Tensor) -> Tensor:
        return (log_shares.softmax(dim=1)[:, None] @ self.points)[:, 0]


class PointHead(nn.Module):
    """Votes from each cell's features, a query, and where the cell lies from some anchors and from a first guess."""

    def __init__(self, channels: int, query: int, anchors: int, span: float = 1.0) -> None:
        super().__init__()
        self.span = span
        self.question = nn.Sequential(nn.Linear(query, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU())
        self.steering = nn.Linear(128, 2 * _HIDDEN + 2)
        self.from_features = nn.Linear(channels, _HIDDEN, bias=False)
        self.from_geometry = nn.Linear(6 * anchors, _HIDDEN, bias=False) if anchors else None
        self.vote = nn.Sequential(nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 4))

    def forward(self, features: Tensor, query: Tensor, anchors: Tensor | None = None) -> Votes:
        """The last of the (batch, anchors, 2) is the guess, which the query may shift."""
        # With the cells along the last axis, each layer is one matrix product and nothing is transposed.
        centres = self.span * cell_centres(features).T.contiguous()
        gain, bias, shift = self.steering(self.question(query))[..., None].split([_HIDDEN, _HIDDEN, 2], dim=1)
        hidden = torch.baddbmm(bias, (1 + gain) * self.from_features.weight, features.flatten(2))
        if anchors is not None and self.from_geometry is not None:
            anchors = torch.cat([anchors.mT[..., :-1], anchors.mT[..., -1:].add(shift, alpha=0.1)], dim=2)
            ways = anchors[..., None] - centres[:, None]  # (batch, 2, anchors, cells²)
            lengths = (ways.square().sum(dim=1, keepdim=True) + 1e-4).sqrt()
            nearness = (0.1 + lengths).reciprocal()
            geometry = torch.cat([ways, 2 * ways * nearness, lengths, 0.4 * nearness], dim=1).flatten(1, 2)
            hidden.baddbmm_(self.from_geometry.weight.expand(hidden.shape[0], -1, -1), geometry)
        for layer in cast(list[nn.Linear], [self.vote[1], self.vote[3]]):
            hidden = torch.baddbmm(layer.bias[:, None], layer.weight.expand(hidden.shape[0], -1, -1), hidden.relu_())
        points = centres.add(hidden[:, 1:3].tanh(), alpha=2 * self.span * _REACH_CELLS / features.shape[-1])
        spreads = _LEAST_SPREAD + 0.1 * hidden[:, 3].sigmoid()
        return Votes((3 * hidden[:, 0]).log_softmax(dim=1), points.mT, spreads, self.span)
