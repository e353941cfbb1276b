"""Linear manifold clustering: its settings."""

from collections.abc import Iterator

import param

from engine.data import Table
from engine.manifolds.criteria import CRITERIA
from engine.manifolds.paper import Precision
from engine.manifolds.pictures import Picture
from engine.manifolds.result import ManifoldResult
from engine.manifolds.run import Run
from engine.manifolds.space import SCALINGS
from engine.reading.memory import as_table
from engine.search import Search, Step

MOST_CLUSTERS = 200


class ManifoldClustering(Search[Table, ManifoldResult]):
    """Cluster a table's rows on lines, planes and flats."""

    headline = ("epsilon", "criterion", "clusters")
    logarithmic = ("epsilon", "sampling_factor")

    epsilon = param.Number(
        None,
        bounds=(1e-12, 1e12),
        softbounds=(1e-4, 1),
        label="Error ε",
        doc="The root mean square error allowed in describing a row, in scaled units. Spread "
        "below it is free, so raising it lowers dimensions and merges clusters. "
        "Automatic ε follows the noise.",
    )
    criterion: param.Selector[str] = param.Selector(
        objects=list(CRITERIA),
        label="Criterion",
        doc="mdl: the shortest description of the whole table. The others peel clusters off by "
        "LMCLUS, and accept them by the bits of their points, by the bits of their "
        "population, or by separation alone.",
    )
    clusters = param.Integer(
        None,
        bounds=(1, MOST_CLUSTERS),
        softbounds=(1, 20),
        label="Clusters",
        doc="Fixes the number of clusters. LMCLUS stops there, and may find fewer.",
    )
    max_dimension = param.Integer(
        None,
        bounds=(0, None),
        softbounds=(0, 10),
        label="Largest dimension",
        doc="0 allows only balls, 1 lines too, 2 planes too. Automatic: any under mdl, "
        "and 5 under LMCLUS.",
    )
    max_clusters = param.Integer(
        50,
        bounds=(1, MOST_CLUSTERS),
        softbounds=(1, 100),
        label="Most clusters",
        doc="Where the search stops if the count is not fixed.",
    )
    least_size = param.Integer(
        None,
        bounds=(1, None),
        softbounds=(2, 200),
        label="Least size",
        doc="The fewest rows in a cluster. Automatic: 4 under mdl, and 20 under LMCLUS.",
    )
    scaling: param.Selector[str] = param.Selector(
        objects=list(SCALINGS),
        label="Scaling",
        doc="range: each column by its range without strays, and coarse ones less, so that units "
        "and rounding do not matter. min-max: by its whole range. group: by one range for "
        "each group of columns. none: as given.",
    )
    groups = param.String(
        None,
        label="Column groups",
        doc='For scaling by group, the prefixes of the groups\' names, such as "t_, p_". '
        "Automatic: columns with the same first word.",
    )
    goodness_bound = param.Number(
        1.0,
        bounds=(0.01, 100),
        softbounds=(0.1, 3),
        step=0.05,
        label="Goodness bound",
        doc="LMCLUS: how good a histogram's valley must be. 0.4 suits close clusters.",
    )
    sampling_factor = param.Number(
        0.01,
        bounds=(1e-4, 1),
        softbounds=(0.001, 1),
        label="Sampling factor",
        doc="LMCLUS: the most trials for one separation, as a share of its points.",
    )
    rough_count = param.Integer(
        10,
        bounds=(2, 1000),
        softbounds=(2, 50),
        label="Rough count",
        doc="LMCLUS: a guess at the number of clusters, which sets how many trials are needed.",
    )
    compression_bound = param.Number(
        None,
        bounds=(0, None),
        softbounds=(0, 10),
        label="Compression bound",
        doc="points and population: the least raw bits over description bits. Automatic: half a "
        "deviation under the mean of plain LMCLUS's clusters.",
    )
    model_precision = param.Integer(
        Precision.model,
        bounds=(1, 64),
        label="Model precision",
        doc="points and population: bits for each number of a manifold.",
    )
    data_precision = param.Integer(
        Precision.data,
        bounds=(1, 64),
        label="Data precision",
        doc="points and population: bits for each coordinate on a manifold, and each raw number.",
    )

    convert = staticmethod(as_table)

    def search(self, data: Table) -> Iterator[Step[Picture]]:
        yield from Run(self, data).steps()
