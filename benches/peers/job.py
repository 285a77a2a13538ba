"""What the benchmark hands a peer, and how the peer answers."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Clip(NamedTuple):
    """A line of an annotation file. Boxes are x, y, width and height."""

    video: int
    frame: int
    label: str
    boxes: list[list[float]]
    actions: list[str]


def read_job() -> dict[str, Any]:
    job: dict[str, Any] = json.loads(Path(sys.argv[1]).read_text())
    return job


def answer(**figures: object) -> None:
    print(json.dumps(figures))


def read_clips(dataset: Path) -> Iterator[Clip]:
    videos = dataset / "videos" if (dataset / "videos").is_dir() else dataset
    for file in sorted(videos.glob("*/annotations.txt"), key=lambda file: int(file.parent.name)):
        for name, label, *players in map(str.split, file.read_text().splitlines()):
            boxes = [[float(number) for number in players[at : at + 4]] for at in range(0, len(players), 5)]
            yield Clip(int(file.parent.name), int(name.removesuffix(".jpg")), label, boxes, players[4::5])
