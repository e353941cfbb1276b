"""What linear manifold clustering shows."""

from explorer.manifolds import evidence, findings, geometry
from explorer.manifolds.live import LiveTrials
from explorer.manifolds.report import report
from explorer.manifolds.sketch import sketch
from explorer.workbench.contract import Views

VIEWS = Views(
    live=LiveTrials,
    sections={
        "3-D": geometry.in_three_dimensions,
        "2-D and map": geometry.in_two_dimensions,
        "Distances": evidence.distances,
        "Dimension": evidence.dimension,
        "Bits": evidence.bits,
        "Equations": findings.equations,
        "Rows": findings.rows,
        "Outliers": findings.outliers,
        "Agreement": findings.agreement,
    },
    report=report,
    sketches={"Draw points by hand": sketch},
)
