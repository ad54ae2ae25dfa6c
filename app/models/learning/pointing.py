"""A head that points at one spot of a map, more finely than its cells."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from app.models.learning.blocks import cell_centres

_HIDDEN = 32
_REACH_CELLS = 2.0
_LEAST_SPREAD = 0.006


class Votes(NamedTuple):
    """Each cell's share of belief, and where near itself it would put the point."""

    log_shares: Tensor
    """(batch, cells²)"""
    points: Tensor
    """(batch, cells², 2)"""
    spreads: Tensor
    """(batch, cells²)"""

    @property
    def heat(self) -> Tensor:
        cells = round(self.log_shares.shape[1] ** 0.5)
        return self.log_shares.exp().unflatten(1, (cells, cells))

    def surprise(self, truth: Tensor) -> Tensor:
        """(batch,): the negative log likelihood of (batch, 2) points, which stays sound when two answers are right."""
        distances = ((self.points - truth[:, None]).square().sum(dim=2) + 1e-8).sqrt()
        return -(self.log_shares - distances / self.spreads - 2 * self.spreads.log()).logsumexp(dim=1)

    def best(self) -> Tensor:
        """(batch, 2): the mean of the votes around the strongest peak."""
        peaks = functional.avg_pool2d(self.heat[:, None], 3, 1, 1).flatten(1).argmax(dim=1)
        centres = cell_centres(self.heat)
        near = (centres - centres[peaks, None]).abs().amax(dim=2) < 5 / self.heat.shape[-1]
        weights = self.log_shares.masked_fill(~near, -torch.inf).softmax(dim=1)
        return (weights[..., None] * self.points).sum(dim=1)


class PointHead(nn.Module):
    """Votes from each cell's features, a query, and where the cell lies from some anchors and from a first guess."""

    def __init__(self, channels: int, query: int, anchors: int) -> None:
        super().__init__()
        self.question = nn.Sequential(nn.Linear(query, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU())
        self.steering = nn.Linear(128, 2 * _HIDDEN + 2)
        self.from_features = nn.Linear(channels, _HIDDEN, bias=False)
        self.from_geometry = nn.Linear(6 * anchors, _HIDDEN, bias=False) if anchors else None
        self.vote = nn.Sequential(nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 4))

    def forward(self, features: Tensor, query: Tensor, anchors: Tensor | None = None) -> Votes:
        """The last of the (batch, anchors, 2) is the guess, which the query may shift."""
        centres = cell_centres(features)
        gain, bias, shift = self.steering(self.question(query)).split([_HIDDEN, _HIDDEN, 2], dim=1)
        hidden = torch.addcmul(bias[:, None], self.from_features(features.flatten(2).mT), 1 + gain[:, None])
        if anchors is not None and self.from_geometry is not None:
            anchors = torch.cat([anchors[:, :-1], anchors[:, -1:] + 0.1 * shift[:, None]], dim=1)
            ways = anchors.mT[..., None] - centres.T[:, None]  # (batch, 2, anchors, cells²)
            lengths = (ways.square().sum(dim=1, keepdim=True) + 1e-4).sqrt()
            nearness = 0.1 / (0.1 + lengths)
            geometry = torch.cat([ways, 20 * ways * nearness, lengths, 4 * nearness], dim=1)
            hidden = hidden + self.from_geometry(geometry.flatten(1, 2).mT)
        score, x, y, doubt = self.vote(hidden).mT.contiguous().unbind(dim=1)
        offsets = torch.stack([x, y], dim=2).tanh() * (2 * _REACH_CELLS / features.shape[-1])
        return Votes((3 * score).log_softmax(dim=1), centres + offsets, _LEAST_SPREAD + 0.1 * doubt.sigmoid())
