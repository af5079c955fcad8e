"""What is drawn over the shading: the records, the line and the weight vector."""

from typing import Any, NamedTuple

import numpy as np

from .._neuron import Neuron
from .._types import Array, Floats
from ._scene import Scene
from ._style import Legend, colour, grey, make_line, make_patch, region_colour, scaled

_SHAPES = "o^sDvP<*>hp"


class Arrow(NamedTuple):
    """The direction of the weight vector, drawn from the boundary."""

    foot: Floats
    vector: Floats


def draw_records(ax: Any, scene: Scene, points: Floats) -> Legend:
    """Draw each class in its shape, cross the mistakes and ring the support records."""
    entries = {}
    for code, label in enumerate(scene.labels):
        shape = _SHAPES[code % len(_SHAPES)]
        face = colour(code) if code else "none"
        rows = scene.codes == code
        text = f"class {label}"
        handle = mark(
            ax, points, rows, text, shape, size=1, width=1.3, edge=colour(code), face=face
        )
        entries[text] = handle if ax.name == "3d" else (make_patch(region_colour(code)), handle)
    support = scene.support()
    if len(support):
        label = f"support ({len(support):,})"
        entries[label] = mark(ax, points, support, label, "o", size=1.9, width=0.8, edge=grey(0.8))
    wrong = np.flatnonzero(scene.predict_codes(scene.features) != scene.codes)
    if len(wrong):
        entries[f"mistake ({len(wrong):,})"] = mark_mistakes(ax, points, wrong)
    if scene.slice and scene.slice.n_left_out:
        entries[f"not shown: a value absent or 0 ({scene.slice.n_left_out:,})"] = make_patch("none")
    return entries


def mark_mistakes(ax: Any, points: Floats, rows: Array | list[int]) -> Any:
    # In a crowd a cross must not hide the neighbours, nor many crosses their class.
    size = 1.5 if points.shape[1] <= 30 else 0.85
    alpha = np.clip(4 / (len(rows) or 1) ** 0.5, 0.15, 0.85)
    return mark(ax, points, rows, "mistake", "x", size, width=0.8, edge=grey(alpha))


def mark(
    ax: Any,
    points: Floats,
    rows: Array | list[int],
    label: str,
    shape: str,
    size: float,
    width: float,
    edge: Any,
    face: Any = "none",
) -> Any:
    """Mark some records, smaller in a crowd, and give a handle for the legend."""
    shrink = float(np.clip(60 / points.shape[1], 0.2, 1)) ** 0.5
    options = {"color": edge} if shape == "x" else {"edgecolors": edge, "facecolors": face}
    options["s"] = (scaled(7.4 * size) * shrink) ** 2
    options["linewidths"] = scaled(width) * shrink
    chosen = points[:, rows]
    if chosen.size:
        flat = {"depthshade": False} if ax.name == "3d" else {}
        ax.scatter(*chosen, marker=shape, zorder=3, label=label, **options, **flat)
    handle_size = scaled(min(6 * size, 9))
    return make_line(ls="", marker=shape, ms=handle_size, mew=scaled(width), mec=edge, mfc=face)


def draw_line(ax: Any, neuron: Neuron, limits: Floats, label: str, **style: Any) -> bool:
    """Draw a neuron's boundary, and tell whether it is in view."""
    ends = neuron.boundary.segment(*limits)
    if ends:
        ax.add_line(make_line(*zip(*ends, strict=True), label=label, zorder=4, **style))
    return bool(ends)


def note_out_of_view(ax: Any) -> None:
    write = ax.text2D if ax.name == "3d" else ax.text
    at_top = {"transform": ax.transAxes, "ha": "center", "va": "top", "fontsize": "small"}
    write(0.5, 0.98, "the boundary is out of view", **at_top)


def nearest_point(neuron: Neuron, points: Floats, spans: Floats) -> Floats:
    """Give the boundary's point that looks nearest the records' middle, on axes of these spans."""
    middle = padded_limits(points).mean(axis=1)
    normal = neuron.weights * spans
    size = np.abs(normal).max()  # dividing by it keeps the squares in range
    normal = normal / size
    return np.asarray(middle - neuron.net_input(middle) / size * spans * normal / (normal @ normal))


def place_arrows(neurons: list[Neuron], points: Floats) -> tuple[dict[Neuron, Arrow], Floats]:
    """Give arrows of one length, and limits that show them and the records at equal scales."""
    feet = {neuron: nearest_point(neuron, points, np.ones(2)) for neuron in neurons}
    length = 0.2 * np.ptp(padded_limits(np.column_stack([points, *feet.values()])), axis=1).max()
    arrows = {
        neuron: Arrow(foot, length * neuron.weights / np.hypot(*neuron.weights))
        for neuron, foot in feet.items()
    }
    ends = [foot + reach * vector for foot, vector in arrows.values() for reach in (-0.1, 1.1)]
    limits = padded_limits(np.column_stack([points, *ends]))
    spans = np.ptp(limits, axis=1)
    # Widen the shorter axis, or equal scales would leave a thin strip.
    least_spans = np.array([1.3 * spans[1], 0.6 * spans[0]])
    limits += np.outer(np.maximum(least_spans - spans, 0), [-0.5, 0.5])
    return arrows, limits


def draw_arrow(ax: Any, arrow: Arrow | None) -> Legend:
    """Give the axes equal scales, and draw the arrow, if there is one, with its right angle."""
    ax.set_aspect("equal")
    if arrow:
        foot, out = arrow
        along = np.array([-out[1], out[0]])
        style = {"arrowstyle": "-|>", "color": colour(3), "lw": scaled(2)}
        style |= {"shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(foot + out), tuple(foot), arrowprops=style, zorder=5)
        corner = foot + 0.16 * np.array([out, out + along, along])
        ax.add_line(make_line(*corner.T, lw=scaled(0.8), zorder=4))
    handle = make_line(ls="", marker=r"$\rightarrow$", ms=scaled(12), c=colour(3))
    return {"direction of w": handle}


def padded_limits(points: Floats) -> Floats:
    """Give limits for each axis, with some space around the points."""
    low, high = points.min(axis=1), points.max(axis=1)
    pad = np.maximum(0.15 * (high - low), 1e-9 * np.abs(high))
    pad = np.where(high > low, pad, np.maximum(1.0, 0.1 * np.abs(high)))
    return np.column_stack([low - pad, high + pad])
