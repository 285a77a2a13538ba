"""A job's clips, as tensors in memory."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

Batch = dict[str, Tensor]
NONE = -100  # What PyTorch's losses ignore.


def load(job: dict[str, Any], slots: int) -> Batch:
    """Players are in the order of the job. Features are by clip, mirror image, frame and player."""
    clips = job["clips"]
    count, frames = len(clips), len(clips[0]["frames"])
    boxes, actions = torch.zeros(count, slots, 4), torch.full((count, slots), NONE)
    for place, clip in enumerate(clips):
        key_frame = clip["frames"][frames // 2]
        boxes[place, : len(key_frame["boxes"])] = torch.tensor(key_frame["boxes"])
        actions[place, : len(key_frame["boxes"])] = torch.tensor(key_frame["actions"])
    data = {"boxes": boxes, "actions": actions, "real": actions != NONE, "clip": torch.arange(count)}
    data["size"] = torch.tensor([clip["size"] for clip in clips])
    # The clip's own, and those of the touches before and after.
    data["labels"] = torch.tensor([[NONE if label is None else label for label in clip["labels"]] for clip in clips])
    if job["features"]:
        real = data["real"][:, None].expand(-1, frames, -1)
        rows = [torch.from_numpy(np.fromfile(file, "<f4")).view(int(real.sum()), -1) for file in job["features"]]
        data["features"] = torch.zeros(count, len(rows), frames, slots, rows[0].shape[1])
        for side, some in enumerate(rows):
            data["features"][:, side][real] = some
    return data


def pick(data: Batch, clips: Tensor) -> Batch:
    return {name: values[clips] for name, values in data.items()}


def in_mirror(batch: Batch, mirrored: Tensor, opposites: Tensor) -> Batch:
    """Mirrors some of the clips, and keeps only the features that go with each."""
    boxes, labels = batch["boxes"].clone(), batch["labels"]
    boxes[..., 0] = torch.where(mirrored[:, None], batch["size"][:, :1] - boxes[..., 0] - boxes[..., 2], boxes[..., 0])
    labels = torch.where(mirrored[:, None] & (labels != NONE), opposites[labels.clamp(min=0)], labels)
    shown = {**batch, "boxes": boxes, "labels": labels, "mirrored": mirrored}
    if "features" in batch:
        shown["features"] = batch["features"][torch.arange(len(mirrored)), mirrored.long()]
    return shown


def jittered(batch: Batch) -> Batch:
    """As another camera and another labeller might have had it."""
    boxes, frame = batch["boxes"], batch["size"][:, None]

    def noise(x: float, y: float, players: int = 1) -> Tensor:
        return torch.randn(len(boxes), players, 2, device=boxes.device) * boxes.new_tensor([x, y])

    size, slots, anchor = boxes[..., 2:], boxes.shape[1], boxes.new_tensor([0.5, 1])
    zoom, girth = noise(0.1, 0.05).exp().split(1, -1)
    foot = boxes[..., :2] + size * anchor - frame / 2
    foot = foot * noise(0.08, 0.12).exp() + noise(0.15, 0.02) * foot.flip(-1) + noise(0.05, 0.05, slots) * size[..., 1:]
    foot = foot * zoom + noise(0.08, 0.04) * frame[..., 1:] + frame / 2
    size = size * zoom * torch.cat([girth, torch.ones_like(girth)], -1) * noise(0.05, 0.035, slots).exp()
    real = batch["real"] & (torch.rand_like(boxes[..., 0]) >= 0.05)
    boxes = torch.cat([foot - size * anchor, size], -1)
    return {**batch, "boxes": boxes, "real": real, "actions": batch["actions"].masked_fill(~real, NONE)}
