"""Phrases that several views share."""

from engine.manifolds.clusters import Cluster
from engine.manifolds.pictures import SHOWN


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cluster_title(cluster: Cluster) -> str:
    return f"Cluster {cluster.label + 1} ({cluster.noun}, {counted(cluster.size, 'row')})"


def sample_note(shown: int, rows: int) -> str:
    """To end a caption with. Short of a full sample, only incomplete and repeated rows are out."""
    sample = "a sample of " * (shown >= SHOWN)
    return f" Drawn: {sample}{shown:,} of {rows:,} rows." if shown < rows else ""
