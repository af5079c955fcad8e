"""What stands on the shading: the records, the line and the weight vector."""

from typing import Any

import numpy as np

from .._neuron import Neuron
from .._types import Floats
from ._scene import Scene
from ._style import Key, bold, colour, grey, stroke, swatch, tint

_SHAPES = "o^sDvP<*>hp"


def draw_records(ax: Any, scene: Scene, points: Floats) -> Key:
    """Draw each class in its shape, cross the mistakes and ring the support records."""
    key = {}
    for code, label in enumerate(scene.labels):
        shape, face = _SHAPES[code % len(_SHAPES)], colour(code) if code else "none"
        sample = mark(
            ax, points, scene.codes == code, f"class {label}", shape, 1, 1.3, colour(code), face
        )
        key[f"class {label}"] = sample if ax.name == "3d" else (swatch(tint(code)), sample)
    if len(rows := scene.support()):
        label = f"support ({len(rows):,})"
        key[label] = mark(ax, points, rows, label, "o", 1.9, 0.8, grey(0.8))
    if len(wrong := np.flatnonzero(scene.winners(scene.features) != scene.codes)):
        key[f"mistake ({len(wrong):,})"] = mark_mistakes(ax, points, wrong)
    return key


def mark_mistakes(ax: Any, points: Floats, rows: Any) -> Any:
    # In a crowd a cross must not hide the neighbours, nor many crosses their class.
    size, depth = (
        1.5 if points.shape[1] <= 30 else 0.85,
        np.clip(4 / (len(rows) or 1) ** 0.5, 0.15, 0.85),
    )
    return mark(ax, points, rows, "mistake", "x", size, 0.8, grey(depth))


def mark(
    ax: Any,
    points: Floats,
    rows: Any,
    label: str,
    shape: str,
    size: float,
    pen: float,
    edge: Any,
    face: Any = "none",
) -> Any:
    """Mark some records, smaller in a crowd, and give a sample for the legend."""
    crowding = float(np.clip(60 / points.shape[1], 0.2, 1)) ** 0.5
    options = {"color": edge} if shape == "x" else {"edgecolors": edge, "facecolors": face}
    options |= {"s": (bold(7.4 * size) * crowding) ** 2, "linewidths": bold(pen) * crowding}
    if (chosen := points[:, rows]).size:
        flat = {"depthshade": False} if ax.name == "3d" else {}
        ax.scatter(*chosen, marker=shape, zorder=3, label=label, **options, **flat)
    return stroke(ls="", marker=shape, ms=bold(min(6 * size, 9)), mew=bold(pen), mec=edge, mfc=face)


def draw_line(ax: Any, neuron: Neuron, limits: Floats, label: str, **look: Any) -> bool:
    """Draw a neuron's boundary, and tell whether it is in view."""
    if ends := neuron.boundary.segment(*limits):
        ax.add_line(stroke(*zip(*ends, strict=True), label=label, zorder=4, **look))
    return bool(ends)


def say_out_of_view(ax: Any) -> None:
    write = ax.text2D if ax.name == "3d" else ax.text
    place = {"transform": ax.transAxes, "ha": "center", "va": "top", "fontsize": "small"}
    write(0.5, 0.98, "the boundary is out of view", **place)


def nearest_point(neuron: Neuron, points: Floats, spans: Floats) -> Floats:
    """Give the boundary's point that looks nearest the records' middle, on axes of these spans."""
    middle, normal = padded(points).mean(axis=1), neuron.weights * spans
    size = np.abs(normal).max()  # dividing by it keeps the squares in range
    normal = normal / size
    return np.asarray(middle - neuron.net_input(middle) / size * spans * normal / (normal @ normal))


def draw_arrow(ax: Any, neuron: Neuron, points: Floats) -> tuple[Floats, Key]:
    """Stand the weight vector on the line. Give limits that show it, and keep its angle true."""
    foot = nearest_point(neuron, points, np.ones(2))
    length = 0.2 * np.ptp(padded(np.column_stack([points, foot])), axis=1).max()
    out = length * neuron.weights / np.hypot(*neuron.weights)
    along = np.array([-out[1], out[0]])
    limits = padded(np.column_stack([points, foot + 1.1 * out, foot - 0.1 * out]))
    spans = np.ptp(limits, axis=1)
    limits += np.outer(np.maximum(spans[::-1] * [1.3, 0.6] - spans, 0), [-0.5, 0.5])  # no sliver
    ax.set_aspect("equal")
    style = {"arrowstyle": "-|>", "color": colour(3), "lw": bold(2), "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(foot + out), tuple(foot), arrowprops=style, zorder=5)
    corner = foot + 0.16 * np.array([out, out + along, along])
    ax.add_line(stroke(*corner.T, lw=bold(0.8), zorder=4))
    sample = stroke(ls="", marker=r"$\rightarrow$", ms=bold(12), c=colour(3))
    return limits, {"direction of w": sample}


def padded(points: Floats) -> Floats:
    """Give limits for each axis, with some air around the points."""
    low, high = points.min(axis=1), points.max(axis=1)
    pad = np.maximum(0.15 * (high - low), 1e-9 * np.abs(high))
    pad = np.where(high > low, pad, np.maximum(1.0, 0.1 * np.abs(high)))
    return np.column_stack([low - pad, high + pad])
