"""Clusters of sequences, as a mixture of Markov chains."""

from engine.methods import Method
from engine.reading import SequenceReading, read_sequences
from engine.sequences.result import SequenceClusters
from engine.sequences.search import MarkovMixture
from engine.sequences.study import study
from engine.sequences.synthetic import SequenceRecipe, surrogate

__all__ = ["METHOD", "MarkovMixture", "SequenceClusters", "SequenceRecipe"]

METHOD = Method(
    search=MarkovMixture,
    result=SequenceClusters,
    read=read_sequences,
    reading=SequenceReading,
    recipe=SequenceRecipe,
    surrogate=surrogate,
    surrogate_name="sequences drawn from the pooled chain",
    study=study,
)
