"""A result's plots, for the report."""

from collections.abc import Iterator

from engine.motifs import MotifResult
from explorer.motifs.anomalies import Ranking, focus
from explorer.motifs.curves import SCORES, CountCurve, score_plot
from explorer.motifs.density import DensityPlot
from explorer.motifs.gallery import Gallery, Portrait
from explorer.motifs.series import OccurrenceMap, SeriesPlot, opening_view, result_series
from explorer.motifs.timeline import Timeline
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot

LANES = 4
PORTRAITS = 12  # Motifs that get a plot of their own.


def report(result: MotifResult, palette: Palette) -> Iterator[Plot]:
    data = result.data
    if result.n_motifs:
        whole = OccurrenceMap(result)
        whole.show(palette)
        yield Plot(whole.figure, "A row is a motif, and a mark an occurrence.")
    yield _excerpt(result, palette)
    for motif in range(min(result.n_motifs, PORTRAITS)):
        portrait = Portrait(result)
        portrait.show(motif, palette)
        yield Plot(portrait.figure, Gallery.caption)
    density = DensityPlot(Timeline().load(data), "density")
    density.show(result.density, result.window, result.seeds)
    density.scale(result.density)
    density.colour(result.occurrences, palette)
    yield Plot(
        density.figure, "High density: a window has close neighbours. ▼ marks the best seeds."
    )
    if len(result.curve.gains):
        count = CountCurve("count")
        count.show(result.curve, range(result.n_motifs), palette)
        yield Plot(count.figure, CountCurve.caption)
    if len(result.anomalies):
        ranking, strange = Ranking(result), SeriesPlot(Timeline().load(data), "anomaly")
        ranking.show(0)
        yield Plot(ranking.figure, Ranking.caption)
        focus(strange, result, 0)
        strange.show(result.occurrences, result.rest, palette)
        yield Plot(strange.figure, "The red box is the stretch that the models explain worst.")
    if result.n_motifs and data.true_count:
        scores = result.accuracy_curve()
        yield from (score_plot(result, scores, column) for column in SCORES)


def _excerpt(result: MotifResult, palette: Palette) -> Plot:
    timeline = Timeline().load(result.data)
    timeline.show(*opening_view(result))
    plot, total = result_series(result, timeline), len(result.data)
    plot.choose(range(min(len(result.data.channels), LANES)))
    plot.show(result.occurrences, result.rest, palette)
    part = f"{timeline.frames:,} of the {total:,} frames. " if timeline.frames < total else ""
    true = " The lower ribbon is the truth." if result.data.true_count else ""
    return Plot(plot.figure, f"{part}Colours: motifs. Hatched: rest.{true}")
