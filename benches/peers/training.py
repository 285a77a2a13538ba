"""Trains a recipe, and says how long its epochs took. Reading the data into memory is not timed.

With `pictures`, the backbone runs in every epoch: frozen for B8, and learning for DECOMPL.
"""

import itertools
import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import clips
import torch
import torch.nn.functional as F
from clips import NONE, Batch
from job import answer, read_job
from models import B8, MODELS, Logits
from optimisers import for_stage, share_of_peak
from pixels import CORES, Backbone, choose_device, corners, read_picture
from safetensors.torch import load_file
from torch import Tensor
from torch.utils.data import DataLoader

RENAMED = {"first": "0", "second": "2", "gamma": "weight", "beta": "bias"}


class Trainer:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job, self.recipe, self.device = job, job["recipe"], choose_device(job)
        kind = MODELS[self.recipe["model"]]
        self.data = {name: values.to(self.device) for name, values in clips.load(job, kind.slots).items()}
        self.model = kind(self.recipe, job["channels"]).to(self.device)
        self.tables = {name: torch.tensor(values, device=self.device) for name, values in job["tables"].items()}
        self.is_mixed = bool(job.get("mixed_precision"))
        self.scaler = torch.GradScaler(self.device.type, enabled=self.is_mixed)
        self.backbone = None
        self.wanted: list[list[int]] = []
        self.pictures: Any = itertools.repeat(None)
        if job.get("pictures"):
            self.backbone = Backbone(self.recipe["backbone"]["name"], job["backbone"]).eval()
            self.backbone.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            everyone: Any = range(len(job["clips"]))
            self.pictures = DataLoader(
                everyone,
                batch_sampler=self.wanted,
                num_workers=job.get("workers") or CORES,
                collate_fn=self.read_pictures,
                persistent_workers=True,
                pin_memory=job["gpu"],
                multiprocessing_context="fork",
            )
            if kind is not B8:
                self.model.backbone = self.backbone

    def split(self, name: str) -> Tensor:
        return torch.tensor(
            [place for place, clip in enumerate(self.job["clips"]) if clip["split"] == name], dtype=torch.long
        )

    def read_pictures(self, places: list[int]) -> Tensor:
        def of_frame(frame: dict[str, Any]) -> Tensor:
            if self.recipe["model"] != "b8":
                return read_picture(frame["file"], self.recipe["backbone"]["input"])
            boxes = (frame["boxes"] * B8.slots)[: B8.slots]
            return read_picture(frame["file"], self.recipe["backbone"]["input"], boxes)

        frames = [self.job["clips"][place]["frames"] for place in places]
        return torch.stack([torch.stack([of_frame(frame) for frame in some]) for some in frames])

    def batches(self, places: Tensor, size: int) -> Iterator[Batch]:
        parts = places.split(size)
        self.wanted[:] = [part.tolist() for part in parts]
        for part, some in zip(parts, self.pictures, strict=False):
            batch = clips.pick(self.data, part)
            yield batch if some is None else {**batch, "pictures": some.to(self.device, non_blocking=True)}

    def forward(self, batch: Batch) -> Logits:
        if not self.is_mixed:
            return self.compute_logits(batch)
        with torch.autocast(self.device.type, torch.half):
            logits = self.compute_logits(batch)
        return {name: values.float() if values.is_floating_point() else values for name, values in logits.items()}

    def compute_logits(self, batch: Batch) -> Logits:
        if self.backbone is not None and isinstance(self.model, B8):
            with torch.no_grad():
                # A CPU is fastest on one frame's crops at a time.
                crops = batch["pictures"].flatten(0, 2)
                seen = [
                    self.backbone(some, [], None) for some in crops.split(len(crops) if self.job["gpu"] else B8.slots)
                ]
            batch["features"] = torch.cat(seen).unflatten(0, batch["pictures"].shape[:3])
        elif self.backbone is not None:
            pictures, boxes = batch["pictures"][:, 0, 0], corners(batch["boxes"]) / batch["size"].repeat(1, 2)[:, None]
            pictures = torch.where(batch["mirrored"].view(-1, 1, 1, 1), pictures.flip(-1), pictures)
            seen_boxes = self.backbone(pictures, list(boxes), self.recipe["head"]["grid"]).nan_to_num()
            batch["features"] = seen_boxes.unflatten(0, (len(boxes), 1, -1))
        logits: Logits = self.model(batch)
        return logits

    def loss(self, logits: Logits, labels: Tensor) -> Tensor:
        def term(name: str, answers: Tensor, weight: str) -> Tensor:
            return F.cross_entropy(logits[name], answers, reduction="sum") * float(self.recipe[weight]) / len(answers)

        terms = [F.cross_entropy(logits["group"], labels[:, 0], self.tables["group"])] if "group" in logits else []
        terms += [
            term(name, self.tables[name][labels[:, 0]], "auxiliary_weight")
            for name in ("side", "play")
            if name in logits
        ]
        terms += [
            term(name, labels[:, at], "neighbour_weight")
            for at, name in [(1, "previous"), (2, "next")]
            if name in logits
        ]
        if "actions" in logits:
            actions = F.cross_entropy(
                logits["actions"].flatten(0, 1), logits["answers"].flatten(), self.tables["actions"]
            )
            terms.append(actions * (self.recipe.get("action_weight") or 1))
        return torch.stack(terms).sum()

    def step(self, batch: Batch) -> None:
        count = len(batch["clip"])
        mirrored = torch.rand(count, device=self.device) < (0.5 if self.recipe.get("mirror") else 0)
        batch = clips.in_mirror(batch, mirrored, self.tables["mirror"])
        batch = clips.jittered(batch) if self.recipe.get("jitter") else batch
        size = self.recipe.get("micro_batch") or count
        for start in range(0, count, size):
            part = {name: values[start : start + size] for name, values in batch.items()}
            loss = self.loss(self.forward(part), part["labels"]) * len(part["clip"]) / count
            torch.autograd.backward(self.scaler.scale(loss))

    @torch.no_grad()
    def predict(self, places: Tensor, goal: str = "group") -> Tensor:
        self.model.eval()
        rows = []
        for batch in self.batches(places, 8 if self.backbone is not None or isinstance(self.model, B8) else 64):
            plain = torch.zeros_like(batch["clip"], dtype=torch.bool)
            logits = self.forward(clips.in_mirror(batch, plain, self.tables["mirror"]))[goal]
            if self.recipe.get("mirror_at_test"):
                reflected = self.forward(clips.in_mirror(batch, ~plain, self.tables["mirror"]))[goal]
                logits = (logits + reflected[:, self.tables["mirror"]]) / 2
            rows.append(logits.softmax(-1))
        return torch.cat(rows).cpu()

    def fit(self) -> list[float]:
        """Each epoch's seconds, with its validation."""
        train, val, size, seconds = self.split("train"), self.split("val"), self.recipe["batch_size"], []
        for stage in self.job["stages"]:
            goal, optimisers = stage.get("goal") or "group", for_stage(self.model, self.recipe, stage)
            peaks = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
            if isinstance(self.model, B8):
                self.model.goal = goal
            for epoch in range(stage["epochs"]):
                started = time.perf_counter()
                self.model.train()
                for step, batch in enumerate(self.batches(train[torch.randperm(len(train))], size)):
                    along = (epoch + min((step + 0.5) * size / len(train), 1)) / stage["epochs"]
                    for group, peak in peaks:
                        group["lr"] = peak * share_of_peak(stage["schedule"], along)
                    self.step(batch)
                    for optimiser in optimisers:
                        self.scaler.step(optimiser)
                        optimiser.zero_grad()
                    self.scaler.update()
                self.predict(val, goal)
                seconds.append(time.perf_counter() - started)
        return seconds

    def take_weights(self, member: int) -> None:
        """Those that Sideout has trained."""
        weights = {}
        for name, values in load_file(self.job["weights"]).items():
            owner, *path = (RENAMED.get(part, part) for part in name.split("."))
            path = [part for part in path if not re.fullmatch("visual|coords|fusion|head|[A-Z].*", part)]
            if owner == str(member):
                weights[".".join(path)] = values.T if values.ndim == 2 else values
        missing, unexpected = self.model.load_state_dict(weights, strict=False)
        if unexpected or any("num_batches_tracked" not in name for name in missing):
            raise SystemExit(f"the models differ: {missing} {unexpected}")


def train_member(job: dict[str, Any], member: int, threads: int) -> tuple[list[float], Tensor, Tensor]:
    """Its epochs' seconds, its predictions for the test clips, and those with Sideout's weights."""
    torch.set_num_threads(threads)
    torch.manual_seed(member)
    trainer = Trainer(job)
    seconds = trainer.fit()
    if job.get("pictures"):
        return seconds, torch.zeros(0), torch.zeros(0)
    own = trainer.predict(trainer.split("test"))
    trainer.take_weights(member)
    return seconds, own, trainer.predict(trainer.split("test"))


def main() -> None:
    job = read_job()
    members = job["recipe"].get("members") or 1
    # Small models train fastest with a process each.
    together = 1 if job["gpu"] else min(members, CORES)
    with ProcessPoolExecutor(together, get_context("spawn")) as pool:
        work = pool.map(train_member, [job] * members, range(members), [CORES // together] * members)
        seconds, own, with_theirs = zip(*work, strict=True)
    epochs = (torch.tensor(seconds).sum(0) / together).tolist()
    if job.get("pictures"):
        return answer(epochs=epochs)
    test = [clip for clip in job["clips"] if clip["split"] == "test"]
    labels = torch.tensor([NONE if clip["labels"][0] is None else clip["labels"][0] for clip in test])
    difference = (torch.stack(with_theirs).mean(0) - torch.tensor([clip["prediction"] for clip in test])).abs().max()
    accuracy = (torch.stack(own).mean(0).argmax(1) == labels).float().mean()
    return answer(epochs=epochs, difference=float(difference), accuracy=float(accuracy))


if __name__ == "__main__":
    main()
