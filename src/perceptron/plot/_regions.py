"""Shading: the side of a line, the region of each class, probabilities and the margin."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._inputs.features import Features
from .._neuron import Neuron
from .._types import Floats
from ..rule import is_high
from ._scene import Scene
from ._style import LITERAL, Key, bold, colour, grey, ink, stroke, swatch, tint

_CELLS = 240  # along each side of the grid


def shade_sides(ax: Any, neuron: Neuron, limits: Floats) -> None:
    corners = np.array(list(itertools.product(*limits)))
    z, cuts = neuron.net_input(corners), crossings(neuron, limits)
    for high in (0, 1):
        side = corners[is_high(z, neuron.at_zero == "positive") == high]
        if len(side):
            ax.fill(*in_turn(np.vstack([side, cuts]), limits).T, fc=tint(high), lw=0, zorder=0)


def crossings(neuron: Neuron, limits: Floats) -> Floats:
    """Give the points where the boundary cuts the edges of a rectangle or a box."""
    corners = np.array(list(itertools.product(*limits)))
    z = neuron.net_input(corners)
    cuts = [
        corners[a] + z[a] / (z[a] - z[b]) * (corners[b] - corners[a])
        for a, b in itertools.combinations(range(len(corners)), 2)
        if (a ^ b).bit_count() == 1 and np.sign(z[a]) != np.sign(z[b])
    ]
    return np.array(cuts).reshape(-1, len(limits))


def in_turn(vertices: Floats, limits: Floats) -> Floats:
    """Order the corners of a flat convex shape around its centre."""
    centred = (vertices - vertices.mean(axis=0)) / np.ptp(limits, axis=1)
    across, up = np.linalg.svd(centred)[2][:2] @ centred.T
    return vertices.take(np.argsort(np.arctan2(up, across)), axis=0)


def _samples(scene: Scene, limits: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Give places along each axis and the values to ask about there, ever more cautiously."""
    lines = np.linspace(limits[:, 0], limits[:, 1], _CELLS).T
    yield lines, lines
    inner, nearest = lines.copy(), lines.copy()
    for axis, known in enumerate(map(np.unique, scene.records().T[:2])):
        inner[axis] = np.linspace(known[0], known[-1], _CELLS)
        nearest[axis] = known[np.searchsorted((known[1:] + known[:-1]) / 2, lines[axis])]
    yield inner, inner  # a pipeline's logarithm may fail beyond the records
    yield lines, nearest  # and its encoder of categories between them


class Grid:
    """The model's answers all over the view, which shows any shape of boundary."""

    def __init__(self, ax: Any, scene: Scene, limits: Floats) -> None:
        self.ax, self.scene = ax, scene
        width = 2 if isinstance(scene.model, Neuron) else scene.features.shape[1]
        with np.errstate(all="ignore"):
            for lines, values in _samples(scene, limits):
                self.mesh = np.meshgrid(*lines)
                self.rows = np.column_stack([each.ravel() for each in np.meshgrid(*values)[:width]])
                with contextlib.suppress(ValueError):
                    self.scores = scene.scores(Features(self.rows))
                    return
        self.scores = scene.scores(Features(self.rows))  # let the model say what is wrong

    def regions(self, is_shaded: bool) -> bool:
        """Outline where each class leads its best rival. Tell whether any border is in view."""
        second, first = np.sort(self.scores, axis=1)[:, -2:].T
        winners, gaps = self.scores.argmax(axis=1), first - second
        if (tied := gaps == 0).any():  # the model has its own tie rule
            winners[tied] = self.scene.winners(Features(self.rows[tied]))
        gaps = np.maximum(gaps / (gaps.max() or 1), 1e-12)
        present = np.unique(winners).tolist()
        for code in present:
            behind = (self.scores[:, code] - first) / ((first - second).max() or 1)
            lead = np.where(winners == code, gaps, np.minimum(behind, -1e-12))
            if is_shaded:
                self._fill(lead, [0, 2], [tint(code)], f"region {self.scene.labels[code]}")
            if code != present[-1]:
                rest: Any = np.ma.masked_where(winners < code, lead)  # each border only once
                self._outline(rest, [0], "boundary", linewidths=bold(1.6), zorder=2)
        return len(present) > 1

    def probabilities(self) -> Key:
        chances, labels = self.scene.probabilities(self.rows), self.scene.labels
        if len(labels) > 2:
            for code, values in enumerate(chances.T):
                shades = [colour(code, alpha) for alpha in (0.07, 0.14, 0.21)]
                self._fill(values, [0.5, 0.7, 0.9, 1], shades, "probability")
            return {"darker at P = 0.5, 0.7, 0.9": swatch(grey(0.3))}
        shades = [colour(int(alpha > 0), abs(alpha)) for alpha in np.linspace(-0.36, 0.36, 10)]
        bands = self._fill(chances[:, 1], np.linspace(0, 1, 11), shades, "probability")
        beside = self.ax.inset_axes([1.03, 0, 0.04, 1])
        bar = self.ax.figure.colorbar(bands, cax=beside, ticks=[0, 0.5, 1], format="%g")
        bar.set_label(f"P(class {labels[1]})", **LITERAL)
        return {}

    def s_curve(self) -> Key:
        chances = self.scene.probabilities(self.rows[:_CELLS])[:, 1]
        curve = stroke(self.mesh[0][0], chances, c=colour(2), lw=bold(2), label="probability")
        return {"probability": self.ax.add_line(curve)}

    def band(self, reach: float) -> Any:
        """Shade where |z| is below `reach`, and give the mark for the legend."""
        z = self.scores[:, 1]
        self._fill(z, [-reach, reach], [grey(0.1)], "margin")
        edges = [edge for edge in (-reach, reach) if z.min() < edge < z.max()]
        if edges:
            self._outline(z, edges, "edge", linewidths=bold(0.8), linestyles="--", zorder=2)
        return swatch(grey(0.1), edgecolor=ink(), ls="--", lw=bold(0.8))

    def _fill(self, values: Floats, levels: Any, colours: list[Any], label: str) -> Any:
        heights = values.reshape(_CELLS, _CELLS)
        bands = self.ax.contourf(*self.mesh, heights, levels, colors=colours, zorder=0)
        bands.set_label(label)
        return bands

    def _outline(self, values: Floats, levels: list[float], label: str, **options: Any) -> None:
        heights = values.reshape(_CELLS, _CELLS)
        self.ax.contour(*self.mesh, heights, levels, colors=[ink()], **options).set_label(label)
