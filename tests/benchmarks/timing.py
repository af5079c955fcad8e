"""Timing and data that the benchmarks share."""

import gc
import statistics
import time

import numpy as np

CLOCK = time.perf_counter


def race(contenders, rounds):
    """Time the contenders in turn, after a warm-up, and give each one's median seconds."""
    times = {name: [] for name in contenders}
    for lap in range(rounds + 1):
        for name, run in contenders.items():
            gc.collect()
            started = CLOCK()
            run()
            if lap:
                times[name].append(CLOCK() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def once(contenders):
    """Give the seconds of a single run of each, for jobs too long to repeat."""
    times = {}
    for name, run in contenders.items():
        started = CLOCK()
        run()
        times[name] = CLOCK() - started
    return times


def gaussian(n_rows, n_features, flipped):
    """Label points by a random plane, and flip a share of the labels."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    normal = rng.normal(size=n_features)
    normal /= np.linalg.norm(normal)
    high = X @ normal > 0
    return X, (high ^ (rng.random(n_rows) < flipped)).astype(np.int64)


def table(header, rows):
    """Print Markdown, a row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
