"""A result, or a study, as one HTML page that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from bokeh.embed import components
from bokeh.resources import Resources
from jinja2 import Environment, FileSystemLoader

from engine.methods import method
from engine.result import Result
from engine.studies import Exhibit
from explorer.origins import Origin
from explorer.resources import ASSETS
from explorer.scripts import as_command, as_python
from explorer.spelling import brief, cell
from explorer.workbench.contract import views
from explorer.workbench.palette import Palette
from explorer.workbench.plots import Plot

MOST_ROWS = 60


@dataclass(frozen=True)
class Part:
    """A heading, with any of the things that can stand under one."""

    title: str
    lines: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    table: pd.DataFrame | None = None
    code: Sequence[str] = ()


def result_report(origin: Origin, result: Result, palette: Palette | None = None) -> str:
    data, accuracy = result.data, result.accuracy()
    about = [f"{data.name}: {data.describe()}."]
    about += [origin.example.credit] if origin.example else []
    about += [f"{accuracy[0]} against the true labels: {accuracy[1]:.3f}."] if accuracy else []
    plots = list(views(result.method).report(result, palette or Palette()))
    parts = [
        Part("", about, table=result.overview() if result.count else None),
        Part("Plots", plots=plots),
        Part("The criterion", code=[result.formula()]),
        Part("Settings", table=_settings(result)),
        Part("What was read and assumed", result.notes or ["Nothing was skipped or assumed."]),
        Part(
            "To get this result again", code=[as_python(origin, result), as_command(origin, result)]
        ),
    ]
    return _page(result.sentence, parts)


def study_report(name: str, exhibits: Sequence[Exhibit]) -> str:
    from explorer.charts import exhibit_plot

    parts = [
        Part(each.title, plots=[exhibit_plot(each)], table=each.table)
        if each.chart
        else Part(each.title, [each.caption], table=each.table)
        for each in exhibits
    ]
    return _page(f"The paper's experiments: {name}", parts)


def _settings(result: Result) -> pd.DataFrame:
    rows = []
    for name, setting in method(result.method).search.declared().items():
        value = brief(result.settings[name])
        if result.settings[name] is None and name in result.chosen:
            value += f" (chose {brief(result.chosen[name])})"
        rows.append({"setting": setting.label, "value": value, "meaning": setting.doc})
    return pd.DataFrame(rows)


def _page(title: str, parts: Sequence[Part]) -> str:
    figures = {plot.figure.id: plot.figure for part in parts for plot in part.plots}
    drawing: Any = components(figures) if figures else ("", {})
    library = Resources("inline", components=["bokeh"]).render_js() if figures else ""
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True)
    return templates.get_template("report.html").render(
        title=title,
        parts=parts,
        library=library,
        script=drawing[0],
        places=drawing[1],
        cell=cell,
        most_rows=MOST_ROWS,
    )
