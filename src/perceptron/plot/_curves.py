"""The activation functions, and the mistakes of each epoch."""

from typing import TYPE_CHECKING

import numpy as np

from .._activations import sigmoid
from .._text import counted
from ..estimator import Perceptron
from ._style import axes_or_new, colour, ink, matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def activations(ax: "Axes | None" = None) -> "Axes":
    """Draw the step and the sigmoid, with the threshold of 0.5. Give the axes."""
    axes: Axes = axes_or_new(ax)
    axes.plot([-6, 0, np.nan, 0, 6], [0, 0, np.nan, 1, 1], color=colour(0), lw=2, label="step")
    axes.plot([0, 0], [0, 1], color=colour(0), lw=0.8)
    # The filled end is the one that z = 0 belongs to.
    axes.plot(0, 0, "o", color=colour(0))
    axes.plot(0, 1, "o", color=colour(0), markerfacecolor=axes.get_facecolor())
    z = np.linspace(-6, 6, 241)
    axes.plot(z, sigmoid(z), "--", color=colour(1), lw=2, label="sigmoid")
    axes.axhline(0.5, color=ink(), ls=":", lw=1, label="threshold 0.5")
    axes.set(xlabel="net input z", ylabel="output", xlim=(-6, 6), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.legend(loc="upper left")
    return axes


def mistakes(model: Perceptron, ax: "Axes | None" = None) -> "Axes":
    """Draw the mistakes of each epoch, and say how the run ended. Give the axes."""
    if not isinstance(model, Perceptron):
        raise ValueError(f"This draws a trained Perceptron; got {type(model).__name__}.")
    counts = model.mistakes_
    axes: Axes = axes_or_new(ax)
    marker = "o" if len(counts) <= 60 else ""
    axes.plot(range(1, len(counts) + 1), counts, marker=marker, color=colour(0), clip_on=False)
    ending = {"converged": "Converged", "cycle": "Caught in a cycle", "max_epochs": "Not converged"}
    axes.set(
        title=f"{ending[model.stop_reason_]} after {counted(len(counts), 'epoch')}",
        xlabel="epoch",
        ylabel="mistakes",
        xlim=(0.5, len(counts) + 0.5),
        ylim=(0, 1.08 * max(*counts, 1)),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(matplotlib("ticker").MaxNLocator(integer=True, min_n_ticks=1))
    return axes
