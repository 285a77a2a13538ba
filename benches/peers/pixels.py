"""Frames, and the backbones that look at them."""

import os
from typing import Any

import torch
import torch.nn.functional as F
import torchvision
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.utils.data import Dataset
from torchvision.ops import ps_roi_align
from torchvision.transforms.functional import pil_to_tensor

CORES = os.cpu_count() or 1


def choose_device(job: dict[str, Any]) -> torch.device:
    device = torch.accelerator.current_accelerator(check_available=True) if job["gpu"] else torch.device("cpu")
    if device is None:
        raise SystemExit("PyTorch finds no GPU")
    torch.backends.cudnn.benchmark = True
    return device


def read_picture(file: str, size: list[int], boxes: list[list[float]] | None = None) -> Tensor:
    """The frame, or each box in it, as bytes at this height and width."""
    frame = Image.open(file).convert("RGB")
    parts = [frame] if boxes is None else [frame.crop((x, y, x + width, y + height)) for x, y, width, height in boxes]
    return torch.stack([pil_to_tensor(part.resize((size[1], size[0]), Image.Resampling.BILINEAR)) for part in parts])


class Frames(Dataset[tuple[Tensor, Tensor]]):
    """Every frame of the clips, or its players' crops; with its boxes' corners as fractions of it."""

    def __init__(self, clips: list[dict[str, Any]], size: list[int], crops: bool) -> None:
        self.frames = [(clip["size"], frame) for clip in clips for frame in clip["frames"]]
        self.size, self.crops = size, crops

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        size, frame = self.frames[index]
        pictures = read_picture(frame["file"], self.size, frame["boxes"] if self.crops else None)
        return pictures, corners(torch.tensor(frame["boxes"])) / torch.tensor(size * 2)


def corners(boxes: Tensor) -> Tensor:
    return torch.cat([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1)


class Backbone(nn.Module):
    """Takes bytes. A ResNet gives each picture's features, and VGG16 each box's."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, weights: str) -> None:
        super().__init__()
        model = torchvision.models.get_model(name)
        model.load_state_dict(load_file(weights), strict=False)
        self.layers = model.features if name == "vgg16" else nn.Sequential(*list(model.children())[:-1], nn.Flatten())
        colours = [[0.5] * 3] * 2 if name == "vgg16" else [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]
        self.register_buffer("mean", 255 * torch.tensor(colours[0]).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(colours[1]).view(3, 1, 1))

    def forward(self, pictures: Tensor, boxes: list[Tensor], grid: list[int] | None) -> Tensor:
        maps: Tensor = self.layers(
            ((pictures - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        )
        if grid is None:
            return maps
        maps = F.interpolate(maps.float(), grid, mode="bilinear", align_corners=True)
        cells = torch.tensor(grid[::-1] * 2, device=maps.device)
        pooled: Tensor = ps_roi_align(maps, [some.to(maps.device) * cells for some in boxes], 4)
        return pooled.flatten(1)
