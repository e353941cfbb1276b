"""The Result tab's sections, and the report's plots."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
from bokeh.models import TapTool
from panel.viewable import Viewable

from engine.sequences import summaries
from engine.sequences.contrasts import explain
from engine.words import counted
from explorer.sequences.counts import CountCurve, CrossTable, held_out_plot
from explorer.sequences.live import LiveSequences
from explorer.sequences.rows import (
    Carpet,
    Shares,
    StateKey,
    add_state_legend,
    clusters_plot,
    leading_blocks,
)
from explorer.sequences.transitions import Differences, Graph, HeatMap
from explorer.workbench.contract import Scene, Views
from explorer.workbench.forms import choice
from explorer.workbench.palette import Palette
from explorer.workbench.panes import card, rewrite, table, text
from explorer.workbench.plots import Plot, on_tap, select_on_tap

PAGE = 50  # Rows when one cluster is opened.
LISTED = 2000  # Members in the table.
STATES = 10  # In a heat map and a graph, at first.
STATE_LIMITS = (6, STATES, 15, 24)
REPORTED = 6  # Clusters that get plots of their own in a report.


def _section(
    scene: Scene, redraw: Callable[[], None], controls: list[Viewable], *body: Viewable
) -> Viewable:
    redraw()
    scene.on_select(redraw)
    top = pn.Row(*controls, sizing_mode="stretch_width")
    return pn.Column(top, pn.Row(*body, sizing_mode="stretch_both"), sizing_mode="stretch_both")


def sequences(scene: Scene) -> Viewable:
    result, key = scene.result, StateKey(scene.result.data)
    carpet, shares = Carpet("", "rows"), Shares(result, key)
    carpet.load(key)
    carpet.figure.add_tools(TapTool(renderers=[carpet.targets], visible=False))
    select_on_tap(carpet.blocks, scene.select)
    pages = pmui.Pagination(count=1, size="small", align="center", label="")
    hint = text("", "caption", align="center")

    def turn(*_: Any) -> None:
        cluster, first = scene.palette.selected, (pages.value or 0) * PAGE
        if cluster is None:
            blocks = leading_blocks(result, order.value)
            carpet.figure.title.text = f"The sequences of each cluster, {order.value.lower()}"
        else:
            blocks = [
                (cluster, summaries.ranked(result, cluster, order.value, first + PAGE)[first:])
            ]
            size = result.sizes[cluster]
            span = f"{min(first + 1, size):,} to {min(first + PAGE, size):,} of {size:,}"
            carpet.figure.title.text = f"Cluster {cluster + 1}: sequences {span}"
        carpet.show(blocks, scene.palette.selecting(None))

    def redraw() -> None:
        cluster = scene.palette.selected
        size = 0 if cluster is None else int(result.sizes[cluster])
        pages.param.update(count=max(-(-size // PAGE), 1), value=0, visible=size > PAGE)
        rewrite(
            hint,
            "Click a cluster to open it." if cluster is None else "Click again for all clusters.",
        )
        turn()
        shares.show(cluster)

    order = choice(scene, "Order", list(summaries.ORDERS), redraw)
    pages.param.watch(turn, "value")
    rows = card(
        Plot(carpet.figure, "A row is a sequence and a colour a state. Point at a row to read it."),
        styles={"flex": "1.5"},
    )
    return _section(
        scene, redraw, [order, pages, hint], rows, card(Plot(shares.figure, Shares.caption))
    )


def transitions(scene: Scene) -> Viewable:
    result, heat, graph = scene.result, HeatMap(), Graph()
    total, words = len(result.states), text("", "caption", align="center")
    limits = sorted({min(limit, total) for limit in STATE_LIMITS})

    def redraw() -> None:
        cluster = scene.palette.selected or 0
        chain = summaries.excerpt(result, cluster, int(shown.value))
        heat.show(chain, cluster)
        graph.show(chain, cluster, scene.palette.colour(cluster))
        cut = f"Of {total:,} states, these hold {chain.visits.sum():.0%} of its events. "
        rewrite(words, cut * (len(chain.names) < total) + more)

    more = "Pick another cluster above." * (result.n_clusters > 1)
    usual = limits.index(min(STATES, total))
    shown = choice(scene, "States shown", list(map(str, limits)), redraw, usual=usual)
    plots = card(Plot(heat.figure, HeatMap.caption)), card(Plot(graph.figure, Graph.caption))
    return _section(scene, redraw, [shown, words], *plots)


def differences(scene: Scene) -> Viewable:
    result = scene.result
    if result.n_clusters == 1:
        return text(explain(result.chains, 0))
    plot, words = Differences(result), text("", align="center", css_classes=["contrast"])
    rivals = ["the rest", *(f"cluster {k + 1}" for k in range(result.n_clusters))]

    def redraw() -> None:
        cluster, picked = scene.palette.selected or 0, rivals.index(rival.value) - 1
        other = None if picked in (-1, cluster) else picked
        plot.show(cluster, other, scene.palette)
        rewrite(words, explain(result.chains, cluster, other))

    rival = choice(scene, "Compare with", rivals, redraw)
    return _section(scene, redraw, [rival, words], card(Plot(plot.figure, Differences.caption)))


def how_many(scene: Scene) -> Viewable:
    result, body = scene.result, pn.Row(text("Scoring every model…"), sizing_mode="stretch_both")
    carpet, words = (
        Carpet("", "count-rows", narrow=True),
        text("", align="center", css_classes=["count-answer"]),
    )
    carpet.load(StateKey(result.data))
    use = pmui.Button(variant="outlined", size="small", align="center")
    shown = [result]

    def show(model: Any) -> None:
        shown[0], same = model, model is result
        palette = scene.palette if same else scene.palette.continued(result, model)
        carpet.show(leading_blocks(model, "Typical first"), palette)
        carpet.figure.title.text = f"The best model with {counted(model.n_clusters, 'cluster')}"
        rewrite(words, "Click a count to see its model." if same else model.sentence)
        label = (
            "Let the criterion choose" if same else f"Use {counted(model.n_clusters, 'cluster')}"
        )
        use.param.update(label=label, visible=not same or result.settings["clusters"] is not None)

    def build(held_out: pd.Series | None) -> None:
        curve = CountCurve(result)

        def choose(row: int) -> None:
            curve.mark(count := int(curve.columns.data["count"][row]))
            scene.compute(lambda: result.with_clusters(count), show)

        on_tap(curve.columns, choose)
        tested = [] if held_out is None else [card(held_out_plot(held_out))]
        rows = card(Plot(carpet.figure, "Each cluster's most typical sequences."))
        body.objects = [
            card(Plot(curve.figure, CountCurve.caption), styles={"flex": "1.4"}),
            *tested,
            rows,
        ]

    use.on_click(
        lambda _: scene.change(clusters=None if shown[0] is result else shown[0].n_clusters)
    )
    scene.compute(lambda: (result.scores, result.held_out_bits)[1], build)
    return _section(scene, lambda: show(shown[0]), [words, use], body)


def member_table(result: Any, chosen: np.ndarray) -> pd.DataFrame:
    found = pd.DataFrame(
        {
            "row": chosen + 1,
            "cluster": result.labels[chosen] + 1,
            "probability": result.confidence[chosen].round(3),
            "bits an event": result.bits_an_event[chosen].round(2),
            "events": result.data.offsets[chosen + 1] - result.data.offsets[chosen],
        }
    )
    found["sequence"] = [summaries.spell_runs(result.data, index) for index in chosen]
    if (rows := result.data.rows) is None:
        return found
    return pd.concat([found, rows.iloc[chosen].reset_index(drop=True)], axis=1)


def members(scene: Scene) -> Viewable:
    result, body = scene.result, pn.Column(sizing_mode="stretch_both")
    words = text("", "caption", align="center")

    def redraw() -> None:
        cluster = scene.palette.selected
        chosen = summaries.ranked(result, cluster, order.value, LISTED)
        total = len(result.data) if cluster is None else result.sizes[cluster]
        which = f"The first {LISTED:,} of the {total:,}" if total > LISTED else f"All {total:,}"
        whose = "" if cluster is None else f" of cluster {cluster + 1}"
        rewrite(words, f"{which} sequences{whose}. Click a heading to sort them.")
        body.objects = [
            table(
                member_table(result, chosen),
                widths={"5": 420},
                page_size=None,
                selectable=False,
                sizing_mode="stretch_both",
            )
        ]

    order = choice(scene, "Order", list(summaries.ORDERS), redraw, key="members", usual=1)
    return _section(scene, redraw, [order, words], body)


def by_column(scene: Scene) -> Viewable:
    plot, columns = CrossTable(scene.result), summaries.other_columns(scene.result.data)
    words = text("", align="center", css_classes=["association"])
    select_on_tap(plot.source, scene.select)

    def redraw() -> None:
        rewrite(words, plot.show(column.value, columns[column.value], scene.palette))

    column = choice(scene, "Column", list(columns), redraw)
    return _section(scene, redraw, [column, words], card(Plot(plot.figure, CrossTable.caption)))


def _cluster_plots(result: Any, cluster: int, palette: Palette, key: StateKey) -> Iterator[Plot]:
    shares, heat, graph = Shares(result, key), HeatMap(), Graph()
    shares.show(cluster)
    add_state_legend(shares.figure, "right").data = key.entries()
    yield Plot(shares.figure, Shares.caption)
    if result.n_clusters > 1:
        apart = Differences(result)
        apart.show(cluster, None, palette)
        yield Plot(apart.figure, f"{explain(result.chains, cluster)} {Differences.caption}")
    chain = summaries.excerpt(result, cluster, STATES)
    heat.show(chain, cluster)
    graph.show(chain, cluster, palette.colour(cluster))
    yield Plot(heat.figure, HeatMap.caption)
    yield Plot(graph.figure, Graph.caption)


def report(result: Any, palette: Palette) -> Iterator[Plot]:
    yield clusters_plot(result, palette)
    yield Plot(CountCurve(result).figure, CountCurve.caption)
    if result.held_out_bits is not None:
        yield held_out_plot(result.held_out_bits)
    key = StateKey(result.data)
    for cluster in range(min(result.n_clusters, REPORTED)):
        yield from _cluster_plots(result, cluster, palette, key)


VIEWS = Views(
    live=LiveSequences,
    sections={
        "Sequences": sequences,
        "Transitions": transitions,
        "Differences": differences,
        "How many": how_many,
        "Members": members,
        "By column": by_column,
    },
    report=report,
)
