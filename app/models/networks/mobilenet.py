"""MobileNetV4-Conv-Small (Qin et al. 2024), with its parts named as in timm so that its ImageNet weights fit."""

from collections import OrderedDict

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from app.models.errors import BadInput, missing_extra

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = 32, 64, 96, 128
"""Of the features at a 4th, an 8th, a 16th and a 32nd of the picture's size."""
_BOTTLENECKS = (  # the sizes of the first and the middle depthwise filters, and the inner width
    [(5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384)],
    [(3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512)],
)


class Encoder(nn.Module):
    def __init__(self, inputs: int) -> None:
        """The first three inputs are the colours."""
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(inputs, 32, 3, 2, 1, bias=False), nn.BatchNorm2d(32)
        plain = [
            nn.Sequential(_layer(32, inner, 3, stride=2, norm="bn1"), _layer(inner, width, 1, norm="bn1"))
            for inner, width in ((32, 32), (96, 64))
        ]
        deep = [
            nn.Sequential(*(_Bottleneck(width if k else before, width, *each) for k, each in enumerate(stage)))
            for before, width, stage in zip(WIDTHS[1:3], WIDTHS[2:], _BOTTLENECKS, strict=True)
        ]
        self.blocks = nn.ModuleList(plain + deep)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [self.bn1(self.conv_stem(pictures)).relu_()]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return features[1:]

    def load_pretrained(self) -> None:
        try:
            from huggingface_hub import hf_hub_download

            tensors = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        except ImportError as error:
            raise missing_extra("segment", "Training a new detector") from error
        except OSError as error:
            raise BadInput(f"{PRETRAINED} could not be fetched from Hugging Face; it is needed once.") from error
        stem = tensors["conv_stem.weight"]  # other inputs start as a faint grey picture
        others = 0.5 * stem.sum(dim=1, keepdim=True).expand(-1, self.conv_stem.in_channels - 3, -1, -1)
        tensors["conv_stem.weight"] = torch.cat([stem, others], dim=1)
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})


class _Bottleneck(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, first: int, middle: int, inner: int) -> None:
        super().__init__()
        self._halves = inputs != outputs
        if first:
            self.dw_start = _layer(inputs, inputs, first, groups=inputs, linear=True)
        self.pw_exp = _layer(inputs, inner, 1)
        if middle:
            self.dw_mid = _layer(inner, inner, middle, stride=1 + self._halves, groups=inner)
        self.pw_proj = _layer(inner, outputs, 1, linear=True)

    def forward(self, features: Tensor) -> Tensor:
        change = super().forward(features)
        return change if self._halves else features + change


def _layer(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1, linear: bool = False, norm: str = "bn"
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    parts = {"conv": conv, norm: nn.BatchNorm2d(outputs), "act": nn.Identity() if linear else nn.ReLU(inplace=True)}
    return nn.Sequential(OrderedDict(parts))
