"""The settings of sequence clustering, and its search from data to result."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import param

from engine.data import Sequences
from engine.errors import InputError
from engine.reading.memory import as_sequences
from engine.search import Search, Step
from engine.sequences.criteria import CRITERIA
from engine.sequences.fitting import SLICE
from engine.sequences.guided import guided_search
from engine.sequences.ladder import Move, Task
from engine.sequences.pictures import Narrator, Picture
from engine.sequences.preparing import WEIGHTINGS, Prepared, prepare
from engine.sequences.result import SequenceClusters, conclude
from engine.sequences.wandering import random_search
from engine.words import counted

T = TypeVar("T")

SEARCHES = {"guided": guided_search, "paper": random_search}
MOST_CLUSTERS = 200
STEP_EFFORT = 4 * SLICE  # Work between two steps, when a move takes longer than one.


class MarkovMixture(Search[Sequences, SequenceClusters]):
    """Cluster sequences of states as a mixture of first-order Markov chains."""

    headline = ("criterion", "clusters")
    convert = staticmethod(as_sequences)

    criterion: param.Selector[str] = param.Selector(
        default="mml",
        objects=list(CRITERIA),
        label="Criterion",
        doc="What a further cluster must pay for. mml: the length of the whole message, with a "
        "prior learnt from what clusters share. mml-paper: the paper's message, with a uniform "
        "prior. aic and bic: a fixed charge a parameter. cadez: no charge, so it over-fits.",
    )
    clusters = param.Integer(
        None,
        allow_None=True,
        bounds=(1, MOST_CLUSTERS),
        softbounds=(1, 20),
        label="Clusters",
        doc="How many clusters to find. Automatic lets the criterion choose.",
    )
    max_clusters = param.Integer(
        50,
        bounds=(1, MOST_CLUSTERS),
        softbounds=(1, 50),
        label="Most clusters",
        doc="The largest number of clusters that the criterion may choose.",
    )
    strategy: param.Selector[str] = param.Selector(
        default="guided",
        objects=list(SEARCHES),
        label="Search",
        doc="guided tries the most promising splits and merges first. paper starts from a random "
        "number of clusters and moves at random, for 500 iterations of EM.",
    )
    end_state = param.Boolean(
        False,
        label="Model endings",
        doc="Treat stopping as one more state, so that clusters can differ in where and how soon "
        "their sequences end. Leave it off when sequences were cut off by the recording.",
    )
    weighting: param.Selector[str] = param.Selector(
        default="auto",
        objects=list(WEIGHTINGS),
        label="Weights are",
        doc="How a file's weights count. copies: a sequence of weight 3 is three sequences. "
        "relative: they are scaled to average 1, as survey weights should be. auto: copies if "
        "they are whole numbers, unless there are 100 or more and all are above 10.",
    )
    held_out = param.Number(
        0.0,
        bounds=(0, 0.5),
        step=0.05,
        label="Held-out share",
        doc="The share of sequences kept out of the fit. Their bits an event show whether more "
        "clusters really predict better.",
    )

    def search(self, data: Sequences) -> Iterator[Step[Picture]]:
        splitting, drawing, searching = np.random.default_rng(self.seed).spawn(3)
        narrator = Narrator(data, CRITERIA[self.criterion], drawing)
        counting = f"Counting the transitions in {counted(len(data), 'sequence')}."
        work = prepare(data, self.values(), splitting)
        prepared = yield from _narrate(work, narrator, "count", counting)
        narrator.begin(prepared)
        moves = SEARCHES[self.strategy](self._task(prepared, searching))
        fitting = "Running EM: sharing sequences among the chains, and refitting each to its share."
        ladder = yield from _narrate(moves, narrator, "em", fitting)
        ending = conclude(data, self.values(), prepared, ladder)
        result = yield from _narrate(ending, narrator, "label", "Labelling every sequence.")
        earlier_ids = ladder[ladder.answer].largest_first().ids
        yield replace(narrator.done(result.sentence, result.fit, earlier_ids), result=result)

    def _task(self, prepared: Prepared, rng: np.random.Generator) -> Task:
        batch = prepared.counted.weigh(prepared.weights * ~prepared.held_out)
        if self.clusters is not None and self.clusters > len(batch):
            raise InputError(
                f"{self.clusters} clusters cannot be made from "
                f"{counted(len(batch), 'distinct sequence')}. Ask for fewer clusters."
            )
        most = max(self.max_clusters, self.clusters or 1)
        return Task(batch, CRITERIA[self.criterion], self.clusters, most, rng)


def _narrate(
    work: Generator[Move | float | None, None, T], narrator: Narrator, kind: str, sentence: str
) -> Generator[Step[Picture], None, T]:
    """A step for each move, and one with this sentence whenever work goes on without a move."""
    effort = 0.0
    while True:
        try:
            event = next(work)
        except StopIteration as stop:
            return stop.value
        if isinstance(event, Move):
            effort = 0.0
            yield narrator.tell(event)
        elif event is None or (effort := effort + event) >= STEP_EFFORT:
            effort = 0.0
            yield narrator.pause(kind, sentence)
