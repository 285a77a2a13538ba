"""Imports the labels and boxes into FiftyOne. Starting Python and the database is not timed."""

import time
from pathlib import Path

import fiftyone as fo
from job import Clip, answer, read_clips, read_job


def sample(clip: Clip, root: Path, size: list[float]) -> fo.Sample:
    players = [
        fo.Detection(label=action, bounding_box=[number / side for number, side in zip(box, size * 2, strict=True)])
        for box, action in zip(clip.boxes, clip.actions, strict=True)
    ]
    return fo.Sample(
        filepath=str(root / f"{clip.video}/{clip.frame}/{clip.frame}.jpg"),
        activity=fo.Classification(label=clip.label),
        players=fo.Detections(detections=players),
    )


def main() -> None:
    job = read_job()
    root, dataset = Path(job["dataset"]), fo.Dataset()
    started = time.perf_counter()
    dataset.add_samples(
        (sample(clip, root, job["sizes"][str(clip.video)]) for clip in read_clips(root)), progress=False
    )
    dataset.first()
    seconds = time.perf_counter() - started
    answer(seconds=seconds, labels=dataset.count_values("activity.label"), boxes=dataset.count("players.detections"))
    dataset.delete()


if __name__ == "__main__":
    main()
