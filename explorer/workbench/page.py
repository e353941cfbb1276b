"""The whole page, for one visitor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly

from engine.methods import METHODS
from explorer.lessons import Lesson
from explorer.origins import Origin
from explorer.resources import ASSETS
from explorer.workbench.bench import Bench, Notice
from explorer.workbench.components import Window
from explorer.workbench.forms import button
from explorer.workbench.lesson_panel import LessonPanel
from explorer.workbench.link import Link, read_link
from explorer.workbench.menus import Menu
from explorer.workbench.sharing import export_panel, share_panel
from explorer.workbench.sidebar import Sidebar
from explorer.workbench.stage import TABS, Stage

pn.extension("tabulator")

LESSONS = "Lessons"
THEME = {
    mode: {
        "palette": {"primary": {"main": primary}, "secondary": {"main": secondary}},
        "chart_style": "standard",
        "typography": {"button": {"textTransform": "none"}},
    }
    for mode, primary, secondary in (
        ("light", "#0b5c96", "#9a5b00"),
        ("dark", "#5aaeea", "#E69F00"),
    )
}
COMPACT = {
    "& .MuiToolbar-root": {"minHeight": "3rem"},
    "& .MuiAppBar-root": {
        "backgroundColor": "#0b5c96",
        "color": "white",
        "backgroundImage": "none",
        "boxShadow": "none",
    },
    "& .title": {"fontSize": "1.3rem", "whiteSpace": "nowrap"},
}
SIDEBAR_WIDTH = {False: 304, True: 360}
UPLOAD_AGAIN = (
    "This page was showing someone's own file, which is not kept. Choose the file again; "
    "the settings are still here. Until then they are tried on an example."
)


class Page:
    def __init__(self, link: Link, lessons: Mapping[str, Lesson]) -> None:
        if link.view.partition("/")[0] not in TABS:
            link.faults.append(f"There is no view {link.view!r}.")
            link.view = "Search"
        self._link, self._lessons = link, lessons
        self.bench = bench = Bench(link.origin, link.settings, link.view)
        bench.awaited = link.awaited
        if link.faults:
            bench.tell(Notice("Part of this link was ignored. " + " ".join(link.faults), "warning"))
        elif link.awaited:
            bench.tell(Notice(UPLOAD_AGAIN, "info"))
        self._panel: Sidebar | LessonPanel | None = None
        if link.lesson:
            self._panel = LessonPanel(bench, lessons, link.lesson)
        self._side = pn.Column(sizing_mode="stretch_width", margin=(8, 0))
        self._kinds = {kind: name for name, (kind, _) in METHODS.items()}
        titles = [*self._kinds, *[LESSONS] * bool(lessons)]
        self._menu = Menu(
            titles, self._go, visible="methods" not in link.hidden, margin=(0, 24), align="center"
        )
        self._menu.widget.sx["& .MuiTab-root"]["color"] = "rgb(255 255 255 / 0.8)"
        self._window = Window(
            presenting=link.presenting, margin=0, sizing_mode="fixed", width=0, height=0
        )
        self._dialogs = pn.Column(margin=0)
        actions = {
            "Present": ("slideshow", self._present),
            "Share": ("link", self._share),
            "Export": ("download", self._export),
        }
        buttons = [
            button(
                label, act, icon=icon, variant="text", size="medium", margin=(0, 4), align="center"
            )
            for label, (icon, act) in actions.items()
            if label.lower() not in link.hidden
        ]
        stage = Stage(bench, link.hidden, self._draw, owns_window=True)
        stage.layout.append(self._dialogs)
        self._window.on_msg(lambda _: stage.close())
        pn.state.on_session_destroyed(lambda _: stage.close())
        self.layout = pmui.Page(
            title="Occam Explorer",
            logo=ASSETS / "logo.svg",
            favicon=ASSETS / "logo.svg",
            header=[self._menu.widget, *buttons, self._window],
            sidebar=[self._side],
            main=[stage.layout],
            sidebar_width=SIDEBAR_WIDTH[link.presenting],
            busy_indicator=None,
            theme_config=THEME,
            sx=COMPACT,
            raw_css=[(ASSETS / "page.css").read_text("utf-8")],
        )
        with edit_readonly(self.layout):
            self.layout.busy = False  # It follows the whole server, so every tab would redraw it.
        self._draw()

    @property
    def link(self) -> Link:
        setup, lesson = self.bench.setup, self._panel
        if awaited := self.bench.awaited:
            setup = awaited
        return replace(
            self._link,
            origin=setup.origin,
            settings=setup.settings,
            view=self.bench.view,
            lesson=lesson.place if isinstance(lesson, LessonPanel) else None,
            presenting=self._window.presenting,
        )

    def _draw(self) -> None:
        bench, panel = self.bench, self._panel
        if not isinstance(panel, LessonPanel) and (panel is None or panel.method != bench.method):
            self._panel = panel = Sidebar(bench, self._link.hidden)
        panel.draw()
        if self._side.objects[:1] != panel.widgets[:1]:
            self._side.objects = panel.widgets
        name = bench.attempt.method if bench.loading else bench.method
        self._menu.show(LESSONS if isinstance(panel, LessonPanel) else METHODS[name][0])
        self._window.query = self.link.query()

    def _go(self, title: str) -> None:
        if title == LESSONS:
            lessons = self._lessons
            fitting = (k for k in lessons if lessons[k].steps[0].origin.method == self.bench.method)
            self._panel = LessonPanel(self.bench, lessons, (next(fitting, next(iter(lessons))), 0))
            self._panel.go(self._panel.place)
            return
        if isinstance(self._panel, LessonPanel):
            self._panel = None
        self.bench.switch(self._kinds[title])

    def _present(self) -> None:
        self._window.presenting = not self._window.presenting
        self.layout.sidebar_width = SIDEBAR_WIDTH[self._window.presenting]
        self.bench.changed()

    def _share(self) -> None:
        self._open("Share this page", share_panel(self.link))

    def _export(self) -> None:
        self._open("Export", export_panel(self.bench))

    def _open(self, title: str, content: list[Any]) -> None:
        body = pn.Column(*content, sizing_mode="stretch_width")
        self._dialogs.objects = [
            pmui.Dialog(
                body,
                title=title,
                open=True,
                close_on_click=True,
                show_close_button=True,
                width_option="md",
                sx={"& .MuiIconButton-root": {"color": "text.secondary"}},
                margin=0,
            )
        ]


def new_page(opened: Origin | None, lessons: Mapping[str, Lesson]) -> pmui.Page:
    """The page that the current request's link asks for."""
    # Panel sets this while it writes the HTML. A session that is made again for a slow browser
    # has none written, and would fetch its styles from the internet.
    if document := pn.state.curdoc:
        document.template_variables.setdefault("dist_url", LOCAL_DIST)
    given = {
        name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    return Page(read_link(given, opened, lessons), lessons).layout
