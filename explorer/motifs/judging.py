"""The Result tab's sections that help to choose the settings, and to judge the answer."""

import numpy as np
import pandas as pd
import panel as pn
from panel.viewable import Viewable

from engine.motifs import MotifDiscovery, MotifResult
from engine.motifs.scoring import f1_score, paper_accuracy
from engine.words import counted
from explorer.motifs.curves import SCORES, CountCurve, WindowCurve, score_plot
from explorer.workbench.contract import Scene
from explorer.workbench.forms import button
from explorer.workbench.panes import card, text
from explorer.workbench.plots import Plot, on_tap

REACH = 4  # Windows are tried up to so many times shorter and longer than the present one.
CLOSE = 1.12  # Windows within this ratio would share a place on the plot.
BEYOND = 4  # Motifs past the stopping point, or the true count, to show what too many do.
TRUTH_HELP = (
    "To score the motifs, load a table of the true occurrences, one a row. Give starts and ends in "
    "frames or in the series' own times. With several recordings, add a recording column."
)
TRUTH_SAMPLE = "label,start,end\nwave,120,152\nclap,200,231\nwave,305,340"


def _ratio(one: int, other: int) -> float:
    return max(one / other, other / one)


def _ladder(result: MotifResult) -> list[int]:
    """Round windows, each about 1.4 times the last, around this result's."""
    low, high = MotifDiscovery.param.window.bounds
    low = max(low, result.window / REACH)
    high = min(high, result.window * REACH, len(result.data) / 2)
    rungs = sorted(base * 2**power for base in (2, 3) for power in range(17))
    return [window for window in rungs if low <= window <= high]


def _automatic(scene: Scene, label: str, setting: str) -> Viewable:
    return button(
        label,
        lambda: scene.change(**{setting: None}),
        disabled=scene.result.settings[setting] is None,
        margin=(4, 10),
    )


def choices(scene: Scene) -> Viewable:
    result = scene.result
    others = {**result.settings, "window": None}
    runs = scene.memory.setdefault(f"windows with {others}", {})
    runs[result.window] = result.bits_saved, result.n_motifs
    missing = [w for w in _ladder(result) if all(_ratio(w, tried) > CLOSE for tried in runs)]
    windows = sorted([*missing, *runs])
    curve, count = WindowCurve(result, windows), CountCurve("count")

    def arrived(run: MotifResult) -> None:
        runs[run.window] = run.bits_saved, run.n_motifs
        curve.show(runs)

    def redraw() -> None:
        count.show(result.curve, range(result.n_motifs), scene.palette)

    curve.show(runs)
    redraw()
    scene.on_select(redraw)
    missing.sort(key=lambda window: _ratio(window, result.window))
    scene.refit([{"window": window} for window in missing], arrived)
    on_tap(curve.source, lambda row: scene.change(window=curve.source.data["window"][row]))
    on_tap(count.source, lambda row: scene.change(motifs=row + 1))
    left = card(Plot(curve.figure, WindowCurve.caption))
    right = card(Plot(count.figure, f"{CountCurve.caption} Click a bar to have that many motifs."))
    left.append(_automatic(scene, "Choose the window automatically", "window"))
    right.append(_automatic(scene, "Let the criterion choose the count", "motifs"))
    return pn.Row(left, right, sizing_mode="stretch_both")


def _verdict(result: MotifResult) -> str:
    if result.data.truth is None:
        return TRUTH_HELP
    truth, found = np.asarray(result.data.truth, int), result.occurrences
    if not len(truth):
        return (
            f"In truth nothing recurs, and the search reports {counted(len(found), 'occurrence')}."
        )
    return (
        f"F1 is {f1_score(truth, found):.2f} and the paper's accuracy is "
        f"{paper_accuracy(truth, found):.1%}, against {counted(len(truth), 'true occurrence')} "
        f"of {counted(result.data.true_count, 'kind')}."
    )


def _scores(result: MotifResult, larger: MotifResult) -> pd.DataFrame:
    """This result's curve, continued by that of a search for more motifs."""
    further = larger.accuracy_curve()
    return pd.concat([result.accuracy_curve(), further[further["motifs"] > result.n_motifs]])


def accuracy(scene: Scene) -> Viewable:
    result, body = scene.result, pn.Row(sizing_mode="stretch_both")

    def draw(scores: pd.DataFrame) -> None:
        body.objects = [card(score_plot(result, scores, column)) for column in SCORES]

    if result.data.true_count:
        body.objects = [text("Scoring each number of motifs…")]
        most = max(result.n_motifs, result.data.true_count) + BEYOND
        change = {"motifs": min(most, MotifDiscovery.param.motifs.bounds[1])}
        scene.refit([change], lambda larger: scene.compute(lambda: _scores(result, larger), draw))
    elif result.data.truth is None:
        body.objects = [text(TRUTH_SAMPLE, "code", margin=(8, 16))]
    words = text(_verdict(result), align="center", css_classes=["score"], margin=(2, 16))
    top = pn.Row(words, scene.truth_upload("Load true occurrences"), sizing_mode="stretch_width")
    return pn.Column(top, body, sizing_mode="stretch_both")
