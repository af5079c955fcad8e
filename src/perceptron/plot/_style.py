"""Matplotlib, imported on first use, and the user's style."""

from typing import Any

from .._errors import import_extra
from .._inputs.frames import Columns
from .._neuron import Neuron
from ..estimator import Perceptron

# Users' names and labels are never read as maths or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def matplotlib(module: str) -> Any:
    return import_extra(f"matplotlib.{module}", "plot")


def axes_or_new(ax: Any, size: tuple[float, float] | None = None, **options: Any) -> Any:
    if ax is not None:
        return ax
    return matplotlib("pyplot").figure(figsize=size, layout="constrained").add_subplot(**options)


def colour(index: int) -> str:
    return f"C{index}"


def ink() -> Any:
    return matplotlib("pyplot").rcParams["text.color"]


def shortened(value: float, digits: int = 4) -> float:
    """A slide has room for short decimals, but not for sixteen digits."""
    return value if float(f"{value:.7g}") == value else float(f"{value:.{digits}g}")


def add_legend(ax: Any, handles: list[Any], **options: Any) -> None:
    legend = ax.legend(handles, [handle.get_label() for handle in handles], **options)
    for text in legend.get_texts():
        text.set(**LITERAL)


def neuron_of(model: object) -> tuple[Neuron, Columns | None]:
    """Give the neuron to draw, and the columns that it was trained on."""
    if isinstance(model, Neuron):
        return model, None
    if isinstance(model, Perceptron):
        return model.neuron_, model._fitted().columns
    raise ValueError(
        f"This draws a Perceptron or a Neuron; got {type(model).__name__}. "
        "For a OneVsRest, draw one of its estimators_."
    )
