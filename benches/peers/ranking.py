"""Ranks the labels with cleanlab, over a model that is cross-validated by video. Imports are not timed."""

import time
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from job import Clip, answer, read_clips, read_job
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

SLOTS = 12


def features(clip: Clip, actions: list[str]) -> list[float]:
    """The boxes from left to right, in player heights from their middle; and how many do each action on each side."""
    boxes = np.array(clip.boxes or [[0, 0, 1, 1]])
    order = boxes[:, 0].argsort()[:SLOTS]
    placed = np.full((SLOTS, 4), np.nan)
    placed[: len(order)] = (boxes[order] - [*boxes[:, :2].mean(0), 0, 0]) / boxes[:, 3].mean()
    doing = np.zeros((2, len(actions)))
    for rank, player in enumerate(order[: len(clip.actions)]):
        doing[int(2 * rank >= len(order)), actions.index(clip.actions[player])] += 1
    return [*placed.ravel(), *doing.ravel()]


def main() -> None:
    root, started = Path(read_job()["dataset"]), time.perf_counter()
    clips = list(read_clips(root))
    actions = sorted({action for clip in clips for action in clip.actions})
    _, labels = np.unique([clip.label for clip in clips], return_inverse=True)
    probabilities = cross_val_predict(
        HistGradientBoostingClassifier(early_stopping=True, random_state=0),
        np.array([features(clip, actions) for clip in clips]),
        labels,
        groups=[clip.video for clip in clips],
        cv=GroupKFold(5),
        method="predict_proba",
    )
    doubts = 1 - get_label_quality_scores(labels, probabilities)
    seconds = time.perf_counter() - started
    answer(
        seconds=seconds, doubts={f"{clip.video}/{clip.frame}": doubt for clip, doubt in zip(clips, doubts, strict=True)}
    )


if __name__ == "__main__":
    main()
