"""A head that points at one spot of a map, more finely than its cells."""

from typing import NamedTuple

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
        cells = round(self.log_shares.shape[1] ** 0.5)
        return self.log_shares.exp().unflatten(1, (cells, cells))

    def surprise(self, truth: Tensor) -> Tensor:
        """The negative log likelihood of (..., batch, 2) points, which stays sound when two answers are right."""
        x, y = (self.points[..., axis] - truth[..., axis, None] for axis in range(2))
        distances = (x.square() + y.square() + 1e-8).sqrt()
        return -(self.log_shares - 2 * self.spreads.log() - distances / self.spreads).logsumexp(dim=-1)

    def best(self) -> Tensor:
        """(batch, 2)"""
        return self.peaks(1)[0][:, 0]

    def peaks(self, count: int) -> tuple[Tensor, Tensor]:
        """The mean of the votes around each of the strongest peaks, (batch, count, 2), and the log of their share."""
        centres, left, found = cell_centres(self.heat), self, []
        for _ in range(count):
            peak = functional.avg_pool2d(left.heat[:, None], 3, 1, 1).flatten(1).argmax(dim=1)
            near = (centres - centres[peak, None]).abs().amax(dim=2) < _PEAK_WIDTH / self.span
            shares = left.log_shares.masked_fill(~near, -torch.inf)
            found.append(((shares.softmax(dim=1)[..., None] * self.points).sum(dim=1), shares.logsumexp(dim=1)))
            left = left._replace(log_shares=left.log_shares.masked_fill(near, _SPENT))
        points, log_shares = (torch.stack(part, dim=1) for part in zip(*found, strict=True))
        return points, log_shares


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
        centres = self.span * cell_centres(features)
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
        offsets = torch.stack([x, y], dim=2).tanh() * (2 * self.span * _REACH_CELLS / features.shape[-1])
        return Votes(
            (3 * score).log_softmax(dim=1), centres + offsets, _LEAST_SPREAD + 0.1 * doubt.sigmoid(), self.span
        )
