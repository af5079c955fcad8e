"""The boundary moving, update by update."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import ConvergenceWarning
from .._neuron import Neuron
from .._trace.step import Step
from .._types import Data
from ..estimator import Perceptron
from ._boundary import axes_for, draw
from ._scene import read_scene
from ._style import LITERAL, ink, matplotlib

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes

MOST_FRAMES = 200


def animate(
    model: Perceptron, X: Data, y: Data, ax: "Axes | None" = None, *, interval: int = 700
) -> "FuncAnimation":
    """Show the start, then the boundary after each update, with the record that caused it.

    A notebook plays the result, and `.save("run.gif")` writes it. Of more than 200 updates, 200
    evenly spaced ones are shown. The best or average weights, if kept, come last.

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
    """
    if not isinstance(model, Perceptron):
        raise ValueError(f"This animates a trained Perceptron; got {type(model).__name__}.")
    final, scene = read_scene(model, X, y)
    trace = model.trace_ if hasattr(model, "trace_") else _retrace(model, X, y)
    updates = trace.updates()
    chosen = np.unique(np.linspace(0, len(updates), MOST_FRAMES + 1).round().astype(int)).tolist()
    if model.keep != "last":
        chosen.append(None)
    axes = axes_for(scene, ax)

    def show(count: int | None) -> list[Any]:
        step: Step | None = updates[count - 1] if count else None
        neuron, caption = final, f"the {model.keep} weights, which are kept"
        if count is not None:
            *weights, bias = (*step.weights, step.bias) if step else trace[0]._before
            neuron, caption = Neuron(weights, bias, at_zero=final.at_zero), "start"
        axes.clear()
        points = draw(axes, neuron, scene)
        if step:
            caption = f"update {count} of {len(updates)}: epoch {step.epoch}, row {step.row}"
            if step.row < points.shape[1]:
                ring = {"facecolors": "none", "edgecolors": ink(), "linestyles": "--"}
                axes.scatter(*points[:, step.row], s=560, **ring)
        axes.set_title(f"{caption}\n{axes.get_title()}", **LITERAL)
        if axes.name == "3d":
            axes.view_init(*view)
        return []

    draw(axes, final, scene)
    view = (axes.elev, axes.azim) if axes.name == "3d" else ()
    show(0)
    if ax is None:
        # Lay out once, so that the axes stand still, and keep a notebook from adding a still copy.
        axes.figure.draw_without_rendering()
        axes.figure.set_layout_engine("none")
        if "inline" in matplotlib("pyplot").get_backend():
            matplotlib("pyplot").close(axes.figure)
    animation: FuncAnimation = matplotlib("animation").FuncAnimation(
        axes.figure, show, chosen, interval=interval
    )
    vars(animation)["_repr_html_"] = animation.to_jshtml
    return animation


def _retrace(model: Perceptron, X: Data, y: Data) -> Any:
    again = Perceptron(**model.get_params()).set_params(trace=True, progress=False)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        again.fit(X, y, classes=model.classes_)
    if again.neuron_ != model.neuron_ or again.mistakes_ != model.mistakes_:
        raise ValueError(
            "Training on this X and y does not repeat the model's run, so it cannot be animated. "
            "Train it with trace=True."
        )
    return again.trace_
