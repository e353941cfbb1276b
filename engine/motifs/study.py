"""The paper's experiment: accuracy against the number of motifs, before and after re-estimation."""

from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np
import pandas as pd

from engine.data import Series
from engine.errors import InputError
from engine.motifs.criteria import CRITERIA
from engine.motifs.learning import MAX_MOTIFS
from engine.motifs.scoring import f1_score, paper_accuracy
from engine.motifs.search import MotifDiscovery
from engine.motifs.synthetic import PlantedMotifs
from engine.motifs.window import MIN_WINDOW
from engine.studies import Chart, Exhibit

_BEYOND = 5
"""Motifs past the true count, to show what too many do."""


def _curve(data: Series, window: int, count: int) -> pd.DataFrame:
    """Each count is fitted by itself, since motifs forced on a model split the true ones."""
    fits = (
        MotifDiscovery(window=window, motifs=motifs).fit(data) for motifs in range(1, count + 1)
    )
    curves = pd.concat([fit.accuracy_curve().query(f"motifs == {fit.n_motifs}") for fit in fits])
    curves = curves.drop_duplicates(["stage", "motifs"])
    return curves.sort_values(["stage", "motifs"], ascending=[False, True], ignore_index=True)


def _stopping_point(data: Series, window: int, criterion: str) -> tuple[str, int, float, float]:
    result = MotifDiscovery(window=window, criterion=criterion).fit(data)
    truth, found = np.asarray(data.truth), result.occurrences
    return criterion, result.n_motifs, paper_accuracy(truth, found), f1_score(truth, found)


def study(executor: Executor, data: Series | None, quick: bool) -> Iterator[Exhibit]:
    """Run on a labelled recording, or on six planted motifs in six channels, as the paper had."""
    if data is None:
        frames = 5000 if quick else 20_711
        data = PlantedMotifs(size=frames, count=6, channels=6, noise=1.0).generate()
    if data.truth is None or not len(data.truth):
        raise InputError("This study needs true occurrences. Give a label,start,end file.")
    true_count = len(np.unique(data.truth[:, 0]))
    window = max(int(np.median(data.truth[:, 2] - data.truth[:, 1])), MIN_WINDOW)
    curve = executor.submit(_curve, data, window, min(true_count + _BEYOND, MAX_MOTIFS))
    stops = [executor.submit(_stopping_point, data, window, name) for name in CRITERIA]
    yield Exhibit(
        "figure-4",
        "Figure 4: accuracy against the number of motifs",
        f"Accuracy is (correct − false detections) / true occurrences; the truth has {true_count} "
        "motifs. In the paper, re-estimation lifted it from 95.7% to 97.0% on dumbbell exercises, "
        "and from 89.7% to 91.7% on spoken digits.",
        curve.result(),
        Chart("lines", x="motifs", y="accuracy", by="stage"),
    )
    yield Exhibit(
        "stopping",
        "Where each criterion stops",
        f"The truth has {true_count} motifs. The paper's rule (inflection) chose 7 for its 6 "
        "exercises and 15 for its 11 digits.",
        pd.DataFrame(
            [stop.result() for stop in stops], columns=["criterion", "motifs", "accuracy", "F1"]
        ),
        Chart("bars", x="criterion", y="accuracy"),
    )
