"""The parts from which every network is built."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.change(features)


class Patches(nn.Conv2d):
    """Each square of 4×4 pixels as one cell. Its weights have the shape of a 1×1 filter over the unshuffled pixels."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(16 * inputs, outputs, 1, bias=False)

    def forward(self, pictures: Tensor) -> Tensor:
        pictures = pictures.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(pictures, self.weight.view(self.out_channels, -1, 4, 4), stride=4)


class Attention(nn.Module):
    """Lets every cell of a coarse map look at every other: a crease here decides where a corner lands there."""

    def __init__(self, channels: int, cells: int, layers: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(cells * cells * channels))
        self.from_centres = nn.Linear(2, channels)
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(channels, 4, 2 * channels, 0.0, batch_first=True, norm_first=True)
                for _ in range(layers)
            )
        )

    def forward(self, features: Tensor) -> Tensor:
        tokens = features.flatten(2).mT
        tokens = tokens + self.positions.view(tokens.shape[1:]) + self.from_centres(cell_centres(features))
        return self.layers(tokens).mT.unflatten(2, features.shape[2:])


class UNet(nn.Module):
    """Features at a quarter of the picture's resolution, and one vector for the whole of it."""

    def __init__(self, inputs: int, cells: int, widths: tuple[int, int, int]) -> None:
        super().__init__()
        fine, middle, coarse = widths
        patches = nn.Sequential(Patches(inputs, fine), nn.BatchNorm2d(fine), nn.ReLU(inplace=True))
        self.fine = nn.Sequential(patches, Residual(fine))
        self.middle = nn.Sequential(convolution(fine, middle, stride=2), Residual(middle))
        self.coarse = nn.Sequential(
            convolution(middle, coarse, stride=2), Residual(coarse), Attention(coarse, cells // 16, layers=3)
        )
        self.to_middle, self.to_fine = nn.Conv2d(coarse, middle, 1), nn.Conv2d(middle, fine, 1)
        self.middle_again = nn.Sequential(Residual(middle), Residual(middle))
        self.fine_again = nn.Sequential(Residual(fine), Residual(fine))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(pictures)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.middle_again(middle + resized(self.to_middle(coarse), middle.shape[-1]))
        return self.fine_again(fine + resized(self.to_fine(middle), fine.shape[-1])), coarse.mean(dim=(2, 3))


def resized(maps: Tensor, cells: int) -> Tensor:
    return functional.interpolate(maps, (cells, cells), mode="bilinear")


def cell_centres(maps: Tensor) -> Tensor:
    """(cells², 2): x and y of each cell of a square map, from -1 to 1 across it, row after row."""
    cells = maps.shape[-1]
    line = (2 * torch.arange(cells, device=maps.device) + 1) / cells - 1
    return torch.stack([line.repeat(cells), line[:, None].expand(-1, cells).flatten()], dim=1)


def read_at(maps: Tensor, points: Tensor) -> Tensor:
    """(batch, ..., channels): the maps' values at (batch, ..., 2) points."""
    values = functional.grid_sample(
        maps, points.reshape(maps.shape[0], 1, -1, 2), padding_mode="border", align_corners=False
    )
    return values[:, :, 0].mT.reshape(*points.shape[:-1], -1)


def end_point_error(flow: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """The mean length of the flow's error on the cloth."""
    lengths = ((flow - truth).square().sum(dim=1) + 1e-8).sqrt()
    return (lengths * mask).sum() / mask.sum()
