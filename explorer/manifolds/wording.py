"""Phrases that several views share."""

from engine.manifolds.clusters import Cluster


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cluster_title(cluster: Cluster) -> str:
    return f"Cluster {cluster.label + 1} ({cluster.noun}, {counted(cluster.size, 'row')})"


def sample_note(shown: int, rows: int) -> str:
    """To end a caption with."""
    return f" A sample of {shown:,} of the {rows:,} rows is drawn." if shown < rows else ""
