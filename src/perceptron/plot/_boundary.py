"""The records and the decision boundary, in the view that suits the number of inputs."""

import itertools
import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import import_extra
from .._neuron import Neuron
from .._types import Data, Floats
from ..estimator import Perceptron
from ..rule import is_high
from ._scene import Scene, read_scene
from ._style import LITERAL, axes_or_new, colour, ink, matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def boundary(model: Perceptron | Neuron, X: Data, y: Data, ax: "Axes | None" = None) -> "Axes":
    """Draw the records, the boundary with its equation, and the mistakes. Give the axes.

    One input gives a threshold, two a line, three a plane, and more give each record's signed
    distance. Three inputs on flat axes give signed distances too; for the plane, pass no axes or
    ones made with `projection="3d"`.
    """
    neuron, scene = read_scene(model, X, y)
    axes: Axes = axes_for(scene, ax)
    draw(axes, neuron, scene)
    return axes


def axes_for(scene: Scene, ax: Any) -> Any:
    n_inputs = scene.features.shape[1]
    if ax is not None and ax.name == "3d" and n_inputs != 3:
        raise ValueError(f"3-D axes need three inputs; X has {n_inputs}. Pass flat axes.")
    return axes_or_new(ax, projection="3d" if n_inputs == 3 else None)


def draw(ax: Any, neuron: Neuron, scene: Scene) -> Floats:
    """Draw on empty axes, and give the records' positions there, a row for each axis."""
    if ax.name == "3d":
        return _draw_plane(ax, neuron, scene)
    if len(neuron.weights) == 2:
        points, flat = scene.coordinates(), neuron
        limits = [_padded(values) for values in points]
        scene.label_axes(ax)
    else:
        points, flat = _as_strips(ax, neuron, scene)
        limits = [
            _padded(points[0] if len(neuron.weights) == 1 else np.append(points[0], 0)),
            (-0.6, 1.6),
        ]
    _shade_sides(ax, flat, limits)
    ends = flat.boundary.segment(*limits)
    if ends:
        ax.plot(*zip(*ends, strict=True), color=ink(), lw=1.6, zorder=5, label="boundary")
    elif flat.boundary.exists:
        _say_out_of_view(ax)
    scene.draw_points(ax, neuron, points)
    ax.set(xlim=limits[0], ylim=limits[1])
    return points


def _as_strips(ax: Any, neuron: Neuron, scene: Scene) -> tuple[Floats, Neuron]:
    """Put each class on a strip of its own. Give the points, and the neuron as seen there."""
    heights, weight, bias = scene.high.astype(float), neuron.weights[0], neuron.bias
    if len(neuron.weights) == 1:
        along = scene.coordinates()[0]
        scene.label_axes(ax)
    else:
        along, weight = neuron._net_inputs(scene.features), 0.0
        ax.set_xlabel("net input z")
        if neuron.boundary.exists:
            along, weight, bias = along / math.hypot(*neuron.weights.tolist()), 1.0, 0.0
            ax.set_xlabel("signed distance from the boundary")
        # Steps of the golden ratio spread the records evenly across their strip.
        heights += 0.7 * ((0.5 + 0.618034 * np.arange(len(heights))) % 1 - 0.5)
    ax.set_yticks([0, 1], [textwrap.fill(label, 14) for label in scene.classes], **LITERAL)
    ax.set_ylabel("class")
    return np.array([along, heights]), Neuron([weight, 0], bias, at_zero=neuron.at_zero)


def _shade_sides(ax: Any, neuron: Neuron, limits: list[tuple[float, float]]) -> None:
    corners = np.array(list(itertools.product(*limits)))
    z, crossings = neuron.net_input(corners), _crossings(neuron, limits)
    for high in (False, True):
        side = corners[is_high(z, neuron.at_zero == "positive") == high]
        if len(side):
            outline = _in_turn(np.vstack([side, crossings]), limits)
            ax.fill(
                *outline.T, color=colour(int(high)), alpha=0.2 if high else 0.07, lw=0, zorder=0
            )


def _draw_plane(ax: Any, neuron: Neuron, scene: Scene) -> Floats:
    points = scene.coordinates()
    limits = [_padded(values) for values in points]
    crossings = _crossings(neuron, limits)
    if len(crossings) >= 3:
        polygons = import_extra("mpl_toolkits.mplot3d.art3d", "plot").Poly3DCollection
        tint = matplotlib("colors").to_rgba(ink(), 0.15)
        ax.add_collection3d(
            polygons([_in_turn(crossings, limits)], facecolor=tint, edgecolor=ink())
        )
        # Look nearly along the plane, so that the classes are seen on its two sides.
        across = neuron.weights * np.ptp(limits, axis=1) / [4, 4, 3]
        ax.view_init(*_edge_on(across / np.abs(across).max()))
    elif neuron.boundary.exists:
        _say_out_of_view(ax)
    if points.shape[1] <= 30:  # stems show where a point stands over the floor
        for x, y, z in points.T:
            ax.plot([x, x], [y, y], [limits[2][0], z], ":", color=ink(), lw=0.8)
    scene.draw_points(ax, neuron, points, depthshade=False)
    scene.label_axes(ax)
    ax.set(xlim=limits[0], ylim=limits[1], zlim=limits[2])
    ax.locator_params(nbins=5)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.labelpad = 8
    ax.set_box_aspect((4, 4, 3), zoom=0.9)
    return points


def _edge_on(normal: Floats) -> tuple[float, float]:
    """Give the elevation and azimuth, of those that show all three axes, that suit a plane best."""

    def awkwardness(view: tuple[int, int]) -> float:
        up, around = np.radians(view)
        sight = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        return float(abs(abs(sight @ normal) / np.linalg.norm(normal) - 0.15))

    azimuths = [turn + angle for turn in (-90, -180) for angle in range(20, 71, 5)]
    return min(itertools.product((20, 12, 28), azimuths), key=awkwardness)


def _crossings(neuron: Neuron, limits: list[tuple[float, float]]) -> Floats:
    """Give the points where the boundary cuts the edges of a rectangle or a box."""
    corners = np.array(list(itertools.product(*limits)))
    z = neuron.net_input(corners)
    cuts = [
        corners[a] + z[a] / (z[a] - z[b]) * (corners[b] - corners[a])
        for a, b in itertools.combinations(range(len(corners)), 2)
        if (a ^ b).bit_count() == 1 and np.sign(z[a]) != np.sign(z[b])
    ]
    return np.array(cuts).reshape(-1, len(limits))


def _in_turn(vertices: Floats, limits: list[tuple[float, float]]) -> Floats:
    """Order the corners of a flat convex shape around its centre."""
    centred = (vertices - vertices.mean(axis=0)) / np.ptp(limits, axis=1)
    across, up = np.linalg.svd(centred)[2][:2] @ centred.T
    return vertices.take(np.argsort(np.arctan2(up, across)), axis=0)


def _padded(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    pad = max(0.15 * (high - low), 1e-9 * abs(high)) if high > low else max(1.0, 0.1 * abs(high))
    return low - pad, high + pad


def _say_out_of_view(ax: Any) -> None:
    write = ax.text2D if ax.name == "3d" else ax.text
    write(0.5, 0.98, "the boundary is out of view", transform=ax.transAxes, ha="center", va="top")
