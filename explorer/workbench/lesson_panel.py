"""A lesson in the sidebar: its text, and the controls that it asks to be moved."""

from collections.abc import Mapping

import panel as pn

from engine.methods import method
from explorer.lessons import Lesson, LessonStep
from explorer.workbench.bench import Bench
from explorer.workbench.forms import Field, button, select
from explorer.workbench.panes import rewrite, text
from explorer.workbench.sidebar import Controls

Place = tuple[str, int]
"""A lesson's key, and the number of a step in it from 0."""


class LessonPanel:
    def __init__(self, bench: Bench, lessons: Mapping[str, Lesson], place: Place) -> None:
        self._bench, self._lessons, self.place = bench, lessons, place
        self._places = [(key, n) for key, each in lessons.items() for n in range(len(each.steps))]
        titles = {lesson.title: key for key, lesson in lessons.items()}
        self._picker = Field(select("Lesson", titles), lambda key: self.go((key, 0)))
        self._title = text("", "heading", margin=(4, 12, 0, 12))
        self._text = pn.pane.Markdown(
            renderer_options={"html": False},
            disable_math=True,
            stylesheets=["code { color: inherit; font-size: inherit; font-weight: 700; }"],
            styles={"font-size": "0.95rem", "line-height": "1.35"},
            sizing_mode="stretch_width",
            margin=(0, 12),
        )
        self._form = pn.Column(sizing_mode="stretch_width")
        self._controls: Controls | None = None
        self._shown: Place | None = None
        small = {"margin": 4, "sizing_mode": "stretch_width"}
        self._back = button("Back", lambda: self._turn(-1), **small)
        self._move = button("Show me", self._make_move, **small)
        self._next = button("Next", lambda: self._turn(1), variant="contained", **small)
        buttons = pn.Row(
            self._back, self._move, self._next, margin=(0, 8), sizing_mode="stretch_width"
        )
        self.widgets = [self._picker.widget, self._title, self._text, self._form, buttons]

    @property
    def step(self) -> LessonStep:
        return self._lessons[self.place[0]].steps[self.place[1]]

    def go(self, place: Place) -> None:
        self.place = place
        self._bench.open(self.step.origin, self.step.settings)
        self._bench.show(self.step.view)

    def draw(self) -> None:
        if self._shown != self.place and self._bench.method == self.step.origin.method:
            self._shown = self.place
            self._show_step()
        if self._controls and self._controls.method == self._bench.method:
            self._controls.draw()

    def _show_step(self) -> None:
        (key, number), step = self.place, self.step
        self._picker.show(key)
        rewrite(self._title, f"{number + 1} of {len(self._lessons[key].steps)}: {step.title}")
        self._text.object = step.text
        self._back.disabled = self.place == self._places[0]
        self._next.disabled = self.place == self._places[-1]
        self._move.disabled = not step.move
        parts, self._controls = method(step.origin.method), Controls(self._bench)
        settings = [name for name in step.move if name in parts.search.declared()]
        recipe = [name for name in step.move if name not in settings]
        self._form.objects = [
            *self._controls.form(parts.recipe, recipe).widgets,
            *self._controls.form(
                parts.search, dict.fromkeys([*settings, *parts.search.headline])
            ).widgets,
        ]

    def _turn(self, by: int) -> None:
        index = self._places.index(self.place) + by
        self.go(self._places[max(0, min(index, len(self._places) - 1))])

    def _make_move(self) -> None:
        self._bench.open(*self.step.moved(), replay=False)
