"""Matplotlib, imported on first use, and the user's style."""

from typing import Any, TypeAlias

from .._errors import NotFittedError, import_extra

Key: TypeAlias = dict[str, Any]  # what the legend says of each mark, and a sample of the mark

# Users' names and labels are never read as maths or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def matplotlib(module: str) -> Any:
    return import_extra(f"matplotlib.{module}", "plot")


def learnt(model: object, name: str, kind: str) -> Any:
    """Give a fitted attribute, or refuse a model that has no such thing."""
    try:
        return getattr(model, name)
    except NotFittedError:
        raise
    except AttributeError:
        remedy = " Draw one of its estimators_." * hasattr(model, "estimators_")
        raise ValueError(f"This draws {kind}; got {type(model).__name__}.{remedy}") from None


def axes_or_new(ax: Any, size: tuple[float, float] | None = None, **options: Any) -> Any:
    if ax is not None:
        return ax
    return matplotlib("pyplot").figure(figsize=size, layout="constrained").add_subplot(**options)


def colour(index: int, alpha: float | None = None) -> Any:
    return matplotlib("colors").to_rgba(f"C{index}", alpha)


def tint(index: int) -> Any:
    """The shade of a class's region. Neighbours differ in depth too, for printing in grey."""
    return colour(index, (0.08, 0.2, 0.14)[index % 3])


def ink() -> Any:
    return matplotlib("pyplot").rcParams["text.color"]


def grey(alpha: float) -> Any:
    return matplotlib("colors").to_rgba(ink(), alpha)


def bold(points: float) -> float:
    """Let lines and marks grow with the text, as a slide needs."""
    return float(points * (matplotlib("pyplot").rcParams["font.size"] / 10) ** 0.6)


def stroke(x: Any = (), y: Any = (), **look: Any) -> Any:
    """A line, which is a sample for the legend if it has no points."""
    return matplotlib("lines").Line2D(x, y, **{"c": ink(), "lw": bold(1.6)} | look)


def swatch(face: Any, **options: Any) -> Any:
    """An area, for the legend."""
    return matplotlib("patches").Patch(facecolor=face, **{"lw": 0} | options)


def shortened(value: float, digits: int = 4) -> float:
    """A slide has room for short decimals, but not for sixteen digits."""
    return value if float(f"{value:.7g}") == value else float(f"{value:.{digits}g}")
