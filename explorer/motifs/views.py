"""What motif discovery shows."""

from explorer.motifs.curves import CountCurve, count_curve
from explorer.motifs.live import LiveMotifs
from explorer.workbench.contract import Views
from explorer.workbench.plots import Plot

VIEWS = Views(
    live=LiveMotifs,
    sections={},
    report=lambda r, p: iter([Plot(count_curve(r, p).figure, CountCurve.caption)]),
)
