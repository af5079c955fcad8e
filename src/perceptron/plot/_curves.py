"""The activation functions, and the mistakes and loss of each epoch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._activations import sigmoid
from .._text import counted, one_line
from ._captions import add_legend, add_title, broken, keep_inside, room_of
from ._scene import steps_of
from ._style import axes_or_new, bold, colour, ink, learnt, matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def activations(ax: "Axes | None" = None) -> "Axes":
    """Draw the step and the sigmoid, with the threshold of 0.5. Give the axes."""
    axes: Axes = axes_or_new(ax)
    axes.plot(
        [-6, 0, np.nan, 0, 6], [0, 0, np.nan, 1, 1], color=colour(0), lw=bold(2), label="step"
    )
    axes.plot([0, 0], [0, 1], color=colour(0), lw=0.8)
    # The filled end is the one that z = 0 belongs to.
    axes.plot(0, 0, "o", color=colour(0))
    axes.plot(0, 1, "o", color=colour(0), markerfacecolor=axes.get_facecolor())
    z = np.linspace(-6, 6, 241)
    axes.plot(z, sigmoid(z), "--", color=colour(1), lw=bold(2), label="sigmoid")
    axes.axhline(0.5, color=ink(), ls=":", lw=1, label="threshold 0.5")
    axes.set(xlabel="net input z", ylabel="output", xlim=(-6, 6), yticks=[0, 0.25, 0.5, 0.75, 1])
    lines, labels = axes.get_legend_handles_labels()
    add_legend(axes, dict(zip(labels, lines, strict=True)), room_of(axes))
    keep_inside(axes)
    return axes


def mistakes(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw the mistakes of each epoch, and say how the run ended. Give the axes."""
    model = steps_of(model)[-1]
    counts = learnt(model, "mistakes_", "a model that has mistakes_")
    return _by_epoch(model, {"": counts}, "mistakes", ax)


def loss(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw the mean loss of each epoch, and say how the run ended. Give the axes.

    A `OneVsRest` of three or more classes has a curve for each.
    """
    model = steps_of(model)[-1]
    parts = getattr(model, "estimators_", [model])
    labels = [f"class {one_line(str(c))}" for c in model.classes_] if len(parts) > 1 else [""]
    losses = [learnt(part, "losses_", "a model that has losses_") for part in parts]
    return _by_epoch(model, dict(zip(labels, losses, strict=True)), "mean loss", ax)


def _by_epoch(model: Any, curves: dict[str, Any], quantity: str, ax: "Axes | None") -> "Axes":
    known = [value for values in curves.values() for value in values if np.isfinite(value)]
    if not known:
        raise ValueError(
            f"This model has no record of its {quantity}, as when an early version saved it. "
            "Train it again."
        )
    axes: Axes = axes_or_new(ax)
    n_epochs, key = max(map(len, curves.values())), {}
    for n, (label, values) in enumerate(curves.items()):
        look: dict[str, Any] = {
            "ls": ("-", "--", ":", "-.")[n % 4],
            "c": colour(n),
            "lw": bold(1.5),
        }
        look |= {"marker": "o" * (len(values) <= 60), "ms": bold(5), "clip_on": False}
        (key[label],) = axes.plot(range(1, len(values) + 1), values, label=label, **look)
    top = 1.08 * (max(known) or 1)
    axes.set(xlabel="epoch", ylabel=quantity, xlim=(0.5, n_epochs + 0.5), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis) if quantity == "mistakes" else (axes.xaxis,):
        whole = matplotlib("ticker").MaxNLocator(
            "auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1
        )
        axis.set_major_locator(whole)
    ending = "Converged" if model.converged_ else "Not converged"
    if getattr(model, "stop_reason_", None) == "cycle":
        ending = "Caught in a cycle"
    room = room_of(axes)
    add_title(axes, broken([ending, f"after {counted(n_epochs, 'epoch')}"]), room)
    if len(key) > 1:
        add_legend(axes, key, room)
    keep_inside(axes)
    return axes
