"""What motif discovery shows."""

from explorer.motifs import exploring, judging
from explorer.motifs.live import LiveMotifs
from explorer.motifs.report import report
from explorer.workbench.contract import Views

VIEWS = Views(
    live=LiveMotifs,
    sections={
        "Series": exploring.series,
        "Gallery": exploring.gallery,
        "Neighbours": exploring.neighbours,
        "Window and count": judging.choices,
        "Anomalies": exploring.anomalies,
        "Accuracy": judging.accuracy,
    },
    report=report,
)
