"""Phrases that several views share."""

from engine.manifolds.clusters import Cluster
from engine.manifolds.pictures import SHOWN
from engine.words import counted


def cluster_title(cluster: Cluster) -> str:
    return f"Cluster {cluster.label + 1} ({cluster.noun}, {counted(cluster.size, 'row')})"


def sample_note(shown: int, rows: int) -> str:
    """To end a caption with. Short of a full sample, only incomplete and repeated rows are out."""
    sample = "a sample of " * (shown >= SHOWN)
    return f" Drawn: {sample}{shown:,} of {rows:,} rows." if shown < rows else ""
