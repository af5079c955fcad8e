"""The boundary moving, update by update."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._neuron import Neuron
from .._steps.context import Numbers
from .._steps.step import Step
from .._text import counted
from .._trace import Trace, by_update
from .._types import Data, Floats
from ..estimator import Perceptron
from ._boundary import axes_for, axis_limits, coordinates, draw, read_arrow
from ._captions import Size, add_legend, add_title, fit_in_figure, max_caption_size, titles_of
from ._marks import (
    Arrow,
    draw_arrow,
    draw_line,
    mark,
    mark_mistakes,
    nearest_point,
    padded_limits,
    place_arrows,
)
from ._scene import Scene, read_scene
from ._style import grey, make_line, matplotlib, scaled, text_colour

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes

MOST_FRAMES = 200
_FARTHEST = 8  # times the records' span. A wider view would make them too small to see.


class Frame(NamedTuple):
    caption: str
    scene: Scene
    rows: Sequence[int] = ()  # the records that caused the update
    before: Neuron | None = None


def animate(
    model: Perceptron,
    X: Data,
    y: Data,
    ax: "Axes | None" = None,
    *,
    interval: int = 700,
    arrow: bool = False,
) -> "FuncAnimation":
    """Show the start, then the boundary after each update, with the records that caused it.

    A notebook plays the result, and `.save("run.gif")` writes it. Of more than 200 updates, 200
    evenly spaced ones are shown. The best or average weights, if kept, come last. The view is
    wide enough for every line, unless that would shrink the records to a speck.

    Parameters
    ----------
    model : Perceptron
        A trained model. Without a trace, its run is repeated on X and y to get one.
    X, y : array-like
        The training records and labels.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    interval : int
        Milliseconds between frames.
    arrow : bool
        Show the direction of the weight vector in each frame, on axes of equal scale. For two
        inputs.
    """
    if not isinstance(model, Perceptron):
        raise ValueError(f"This animates a trained Perceptron; got {type(model).__name__}.")
    scene = read_scene(model, X, y)
    arrow = read_arrow(arrow, scene)
    trace = model.trace_ if hasattr(model, "trace_") else _retrace(model, X, y)
    frames = _frames(model, scene, trace)
    axes = axes_for(scene, ax)
    if arrow:
        arrows, limits = _arrows_of_all(axes, frames)
    else:
        arrows, limits = {}, _limits_of_all(axes, frames)
    draw(axes, scene, coordinates(axes, scene), limits)
    angles = (axes.elev, axes.azim) if axes.name == "3d" else ()
    max_size = max_caption_size(axes)
    title_size = max_size

    def show(frame: Frame) -> Size:
        axes.clear()
        points = coordinates(axes, frame.scene)
        # The same legend in every frame, so that nothing jumps.
        drawn = draw(axes, frame.scene, points, limits)
        entries = {text: drawn[text] for text in drawn if not text.startswith("mistake")}
        if scene.features.shape[1] == 2:
            faint = {"c": grey(0.5), "ls": "--", "lw": scaled(1)}
            entries["line before"] = make_line(**faint)
            if frame.before:
                draw_line(axes, frame.before, limits, "line before", **faint)
        if arrow:
            entries |= draw_arrow(axes, arrows.get(frame.scene.model))
        entries["mistake"] = mark_mistakes(axes, points, [])
        cause = [row for row in frame.rows if row < points.shape[1]]
        ring = mark(axes, points, cause, "cause", "o", size=2.8, width=1.8, edge=text_colour())
        entries["cause of the update"] = ring
        if angles:
            axes.view_init(*angles)
        add_legend(axes, entries.items(), max_size)
        titles = [f"{frame.caption}\n{title}" for title in titles_of(frame.scene)]
        return add_title(axes, titles, title_size)

    # Lay out for the longest title, and let no other be taller.
    longest = max(frames, key=lambda frame: len(titles_of(frame.scene)[0]))
    title_size = Size(max_size.width, show(longest).height + 0.03)
    fit_in_figure(axes)
    if ax is None:
        # Lay out once, so that the axes stand still, and keep a notebook from adding a still copy.
        axes.figure.draw_without_rendering()
        axes.figure.set_layout_engine("none")
        if "inline" in matplotlib("pyplot").get_backend():
            matplotlib("pyplot").close(axes.figure)
    show(frames[0])
    animation: FuncAnimation = matplotlib("animation").FuncAnimation(
        axes.figure, show, frames, interval=interval
    )
    vars(animation)["_repr_html_"] = animation.to_jshtml
    return animation


def _frames(model: Perceptron, scene: Scene, trace: Trace) -> list[Frame]:
    final = scene.model
    updates = by_update(trace)
    part = scene.slice
    names = part.names if part else scene.features.columns
    columns = list(map(str, names or range(len(final.weights))))

    def neuron(step: Step, parameters: Numbers) -> Neuron:
        # A stream may have gained names since.
        own = columns if len(step.x) == len(columns) else map(str, range(len(step.x)))
        *step_weights, bias = parameters
        known = dict(zip(step._context.names or own, step_weights, strict=True))
        weights = [known.get(name, 0.0) for name in columns]
        whole = Neuron(weights, bias, final.activation, final.at_zero)
        return part.neuron(whole) if part else whole

    frames = []
    if trace:
        start = neuron(trace[0], trace[0]._before)
        frames.append(Frame("start", scene._replace(model=start)))
    evenly_spaced = np.linspace(0, len(updates), MOST_FRAMES + 1).round().astype(int)
    for count in np.unique(evenly_spaced[evenly_spaced > 0]):
        steps = updates[count - 1]
        first, last = steps[0], steps[-1]
        rows = [step.row for step in steps if step._working.multiple]
        cause = f"row {rows[0]}" if len(rows) == 1 else counted(len(rows), "row")
        caption = f"update {count} of {len(updates)}: epoch {last.epoch}, {cause}"
        after = scene._replace(model=neuron(last, last._after))
        if part:  # some records may be left out, so the others have moved up
            rows = np.flatnonzero(np.isin(part.rows, rows)).tolist()
        frames.append(Frame(caption, after, rows, before=neuron(first, first._before)))
    is_shown = frames and np.allclose(frames[-1].scene.model.weights, final.weights, atol=0)
    keep = model.keep
    if keep == "auto":
        keep = "average" if trace and trace[-1]._working.n_averaged else "last"
    if keep != "last" or not is_shown:  # a penalty shrinks weights between updates too
        frames.append(Frame(f"the {keep} weights, which are kept", scene))
    return frames


def _limits_of_all(ax: Any, frames: list[Frame]) -> Floats:
    """Give limits that hold the records, and a stretch of each frame's boundary."""
    scene = frames[0].scene
    points = coordinates(ax, scene)
    n_inputs = scene.features.shape[1]
    if n_inputs > len(points):  # here it is the records that move
        views = np.array([axis_limits(each.scene, coordinates(ax, each.scene)) for each in frames])
        return np.column_stack([views[..., 0].min(axis=0), views[..., 1].max(axis=0)])
    limits = axis_limits(scene, points)
    records = points[:n_inputs]
    middle = limits[:n_inputs].mean(axis=1)
    spans = np.ptp(limits[:n_inputs], axis=1)
    nearest = [nearest_point(neuron, records, spans) for neuron in _with_boundaries(frames)]
    if any((np.abs(point - middle) > spans / 2).any() for point in nearest):
        nearest.append(np.zeros(n_inputs))  # while the bias is small, lines turn about the origin
    near = [point for point in nearest if (np.abs(point - middle) < _FARTHEST * spans).all()]
    limits[:n_inputs] = padded_limits(np.column_stack([records, *near]))
    return limits


def _arrows_of_all(ax: Any, frames: list[Frame]) -> tuple[dict[Neuron, Arrow], Floats]:
    """Give an arrow for each boundary that is near enough to show, and limits that hold them."""
    records = coordinates(ax, frames[0].scene)
    limits = padded_limits(records)
    middle = limits.mean(axis=1)
    reach = _FARTHEST * np.ptp(limits, axis=1).max()

    def is_near(neuron: Neuron) -> bool:
        return bool(math.dist(nearest_point(neuron, records, np.ones(2)), middle) < reach)

    return place_arrows(list(filter(is_near, _with_boundaries(frames))), records)


def _with_boundaries(frames: list[Frame]) -> list[Neuron]:
    """Give the frames' neurons, but for those whose weights are all zero."""
    return [each.scene.model for each in frames if each.scene.model.boundary.exists]


def _retrace(model: Perceptron, X: Data, y: Data) -> Trace:
    """Repeat the run with a trace, and check that it ends as the model did."""
    again = Perceptron(**model.get_params()).set_params(trace=True, progress=False)
    again._fit(X, y, sample_weight=None, classes=model.classes_)  # the user has had its warning
    if again.neuron_ != model.neuron_ or again.mistakes_ != model.mistakes_:
        raise ValueError(
            "Training on this X and y does not repeat the model's run, so it cannot be animated. "
            "Train it with trace=True."
        )
    return again.trace_
