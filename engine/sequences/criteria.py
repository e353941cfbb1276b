"""The five criteria. Each scores a fit in nats, and the lowest score wins."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.sequences.counting import Cells, Floats
from engine.sequences.kernels import Smoothing, coded_nats, log_estimates
from engine.sequences.priors import Prior, flat_prior, learn_prior, log_gamma_sum, urn_nats

LN2 = math.log(2)
LIGHT_SMOOTHING = 0.01  # Counts a row: enough to keep an unseen transition's cost finite.
# What rounding each parameter to its best precision adds in the paper's equation 7.
ROUNDING_NATS = (1 + math.log(2 * math.pi / 12)) / 2


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture, as the expected counts that its estimates come from."""

    cells: Cells
    counts: Floats
    """(cells + 1, clusters); the last line holds the clusters' sizes."""
    prior: Prior
    entropy: float = 0.0
    """Of the sequences' memberships, in nats."""
    ids: tuple[int, ...] = (0,)
    """A name for each cluster that lasts from move to move."""
    nats: float = math.inf
    """The criterion's score."""

    @property
    def n_clusters(self) -> int:
        return self.counts.shape[1]

    @property
    def sizes(self) -> Floats:
        return self.counts[-1]

    def largest_first(self) -> "Fit":
        order = np.argsort(-self.sizes, kind="stable")
        ids = tuple(self.ids[index] for index in order)
        return replace(self, counts=self.counts.take(order, axis=1), ids=ids)

    def source_totals(self) -> Floats:
        """(sources, clusters): how often each source is left."""
        totals = np.zeros((self.cells.width + 1, self.n_clusters))
        firsts = np.flatnonzero(np.diff(self.cells.sources, prepend=-1))
        totals[self.cells.sources[firsts]] = np.add.reduceat(self.counts[:-1], firsts)
        return totals


@dataclass(frozen=True)
class Criterion:
    label: str
    formula: str
    score: Callable[["Criterion", Fit], float]
    strength: Callable[[int], float]
    """The prior's counts a row, given the row's width; for a learnt prior, where it starts."""
    per_cluster: float
    """The pseudocount of each cluster's weight."""
    learns: bool = False

    def first_prior(self, cells: Cells) -> Prior:
        return flat_prior(cells, self.strength(cells.width))

    def smoothing(self, fit: Fit) -> Smoothing:
        strength = fit.prior.strength
        return Smoothing(fit.cells.sources, strength * fit.prior.centre, strength, self.per_cluster)

    def logs(self, fit: Fit) -> Floats:
        return log_estimates(fit.counts, self.smoothing(fit))

    def data_nats(self, fit: Fit) -> float:
        """-ln likelihood, once EM has converged, and an upper bound on it before."""
        return coded_nats(fit.counts, self.logs(fit)) - fit.entropy

    def judge(self, fit: Fit, rounds: int = 2) -> Fit:
        """Score a fit, after adapting a learnt prior to it for some rounds."""
        if self.learns:
            fit = replace(fit, prior=learn_prior(fit.cells, fit.counts, fit.prior, rounds))
        return replace(fit, nats=float(self.score(self, fit)))


def _naming_nats(fit: Fit) -> float:
    """The number of clusters, and each sequence's cluster, less their arbitrary order."""
    count, total = fit.n_clusters, fit.sizes.sum(keepdims=True)
    labels = log_gamma_sum(total, float(count)) - log_gamma_sum(fit.sizes, 1.0)
    return count * LN2 - math.lgamma(count + 1) + labels


def _mml(_: Criterion, fit: Fit) -> float:
    events = urn_nats(fit.counts, fit.cells.sources, fit.prior.centre, fit.prior.strength)
    return fit.prior.nats + _naming_nats(fit) + events - fit.entropy


def _paper_mml(_: Criterion, fit: Fit) -> float:
    rows = log_gamma_sum(fit.source_totals().ravel(), float(fit.cells.width))
    events = rows - log_gamma_sum(fit.counts[:-1].ravel(), 1.0)
    return _naming_nats(fit) + events + ROUNDING_NATS * (parameters(fit) - 1)


def _cadez(criterion: Criterion, fit: Fit) -> float:
    """-ln likelihood - ln h, where h is the prior's density without its normalising constant."""
    logs, width = criterion.logs(fit), fit.cells.width
    pseudocount = fit.prior.strength / width
    # A transition with no cell has the estimate that a zero count gets.
    unlisted = width - np.bincount(fit.cells.sources, minlength=width + 1)
    unlisted[fit.cells.n_states : width] = 0  # Nothing follows the end state.
    floors = np.log(pseudocount / (fit.source_totals() + fit.prior.strength)).sum(1)
    log_density = pseudocount * (logs[:-1].sum() + np.sum(unlisted * floors))
    return coded_nats(fit.counts, logs) - fit.entropy - float(log_density)


def _aic(criterion: Criterion, fit: Fit) -> float:
    return _cadez(criterion, fit) + parameters(fit)


def _bic(criterion: Criterion, fit: Fit) -> float:
    return criterion.data_nats(fit) + (parameters(fit) - 1) / 2 * math.log(max(fit.sizes.sum(), 1))


def parameters(fit: Fit) -> int:
    """K S², counting the number of clusters as one."""
    return fit.n_clusters * (fit.cells.free_parameters + 1)


def _light(_: int) -> float:
    return LIGHT_SMOOTHING


CRITERIA = {
    "mml": Criterion(
        "MML",
        "shared prior + clusters' chains + sequences given the chains",
        _mml,
        float,
        0.5,
        learns=True,
    ),
    "mml-paper": Criterion(
        "MML as printed",
        "Σ MsgLen(cluster) + MsgLen(weights) − ln K! + K ln 2",
        _paper_mml,
        lambda width: width / 2,
        0.5,
    ),
    "aic": Criterion("AIC", "−ln likelihood − ln prior + K S²", _aic, _light, LIGHT_SMOOTHING),
    "bic": Criterion("BIC", "−ln likelihood + ½ (K S² − 1) ln N", _bic, _light, LIGHT_SMOOTHING),
    "cadez": Criterion("Cadez", "−ln likelihood − ln prior", _cadez, _light, LIGHT_SMOOTHING),
}
DEFAULT = CRITERIA["mml"]
