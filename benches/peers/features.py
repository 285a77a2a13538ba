"""JPEG files to features, with a DataLoader on all cores. Loading the weights is not timed."""

import time
from typing import Any

import numpy as np
import torch
from job import answer, read_job
from pixels import CORES, Backbone, Frames, choose_device
from torch import Tensor
from torch.fx.experimental.optimization import fuse
from torch.utils.data import DataLoader


@torch.inference_mode()
def extract(backbone: Backbone, job: dict[str, Any], device: torch.device, clips: list[dict[str, Any]]) -> Tensor:
    grid = (job["recipe"].get("head") or {}).get("grid")
    frames = Frames(clips, job["recipe"]["backbone"]["input"], crops=grid is None)
    # A CPU is fastest on one frame at a time.
    loader = DataLoader(frames, 10 if job["gpu"] else 1, num_workers=CORES, collate_fn=list, pin_memory=job["gpu"])
    features = []
    for batch in loader:
        pictures = torch.cat([pictures.to(device, non_blocking=True) for pictures, _ in batch])
        features.append(backbone(pictures, [boxes for _, boxes in batch], grid).half())
    return torch.cat(features).cpu()


def main() -> None:
    job = read_job()
    device, backbone = choose_device(job), Backbone(job["recipe"]["backbone"]["name"], job["backbone"]).eval()
    backbone.layers = fuse(backbone.layers)
    backbone.to(device, torch.half if job["gpu"] else torch.float, memory_format=torch.channels_last)  # type: ignore[call-overload]
    extract(
        backbone, job, device, [{**job["clips"][0], "frames": job["clips"][0]["frames"][: 10 if job["gpu"] else 1]}]
    )
    started = time.perf_counter()
    ours = extract(backbone, job, device, job["clips"]).float().flatten()
    seconds = time.perf_counter() - started
    theirs = torch.from_numpy(np.fromfile(job["features"][0], "<f4"))
    answer(seconds=seconds, difference=float((ours - theirs).norm() / ours.norm()))


if __name__ == "__main__":
    main()
