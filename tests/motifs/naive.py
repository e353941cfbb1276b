"""Plain, slow twins of the kernels, and series to try them on."""

import numpy as np

from engine.motifs import PlantedMotifs


def planted(**recipe):
    """The frames and the true occurrences of a generated series."""
    data = PlantedMotifs(**recipe).generate()
    return data.values, data.truth


def dtw(first, second, radius):
    size = len(first)
    totals = np.full((size + 1, size + 1), np.inf)
    totals[0, 0] = 0
    for a in range(size):
        for b in range(max(0, a - radius), min(size, a + radius + 1)):
            step = min(totals[a, b], totals[a, b + 1], totals[a + 1, b])
            totals[a + 1, b + 1] = np.sum((first[a] - second[b]) ** 2) + step
    return totals[size, size]


def neighbours(frames, start, window, wanted, radius):
    """One window's neighbours, as (index, distance) pairs."""
    windows = [frames[i : i + window] for i in range(len(frames) - window + 1)]
    whole = [i for i, other in enumerate(windows) if np.isfinite(other).all()]
    found = []
    if start in whole:
        for distance, other in sorted((dtw(windows[start], windows[i], radius), i) for i in whole):
            if all(abs(other - taken) >= window for taken in [start, *(i for i, _ in found)]):
                found.append((other, distance))
    return (found + [(-1, np.inf)] * wanted)[:wanted]


def viterbi(emissions, moves):
    """The least cost of a path that ends at each frame, from (states, frames) costs."""
    states, frames = emissions.shape
    totals = np.full((states + 2, frames + 2), np.inf)
    totals[1] = 0
    for s in range(states):
        for t in range(frames):
            held = totals[s + 1, t] + emissions[s, t - 1] + moves[1] if t else np.inf
            options = totals[s + 1, t + 1] + moves[0], held, totals[s, t + 1] + moves[2]
            totals[s + 2, t + 2] = emissions[s, t] + min(options)
    return totals[-1, 2:]


def best_schedule(spans, gains, after=0):
    """The greatest total gain of spans that do not overlap, by trying every choice."""
    options = zip(spans, gains, strict=True)
    totals = [g + best_schedule(spans, gains, end) for (start, end), g in options if start >= after]
    return max(totals, default=0)


def corrections(signals, times, spans):
    """(4, frames, channels): what the earlier occurrences say of each frame of the later ones."""
    states, frames = np.arange(times.shape[1]), np.arange(signals.shape[1])

    def at(positions, grid, table):
        return np.apply_along_axis(lambda column: np.interp(positions, grid, column), 1, table)

    parts = []
    for index in range(1, len(spans)):
        mean = np.mean([at(time, frames, signals) for time in times[:index]], axis=0)
        own = np.arange(*spans[index])
        terms = at(np.interp(own, times[index], states), states, mean)
        terms[2:] -= signals[2:, own]
        terms[1:] *= index / (index + 1)
        parts.append(terms)
    return np.concatenate(parts, axis=1)
