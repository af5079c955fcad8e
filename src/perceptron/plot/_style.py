"""Matplotlib, imported on first use, and the user's style."""

from typing import Any, TypeAlias

from .._errors import import_extra

Legend: TypeAlias = dict[str, Any]  # from each entry's text to its handle

# Users' names and labels are never read as maths or TeX.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def matplotlib(module: str) -> Any:
    return import_extra(f"matplotlib.{module}", "plot")


def axes_or_new(ax: Any, size: tuple[float, float] | None = None, **options: Any) -> Any:
    if ax is not None:
        return ax
    return matplotlib("pyplot").figure(figsize=size, layout="constrained").add_subplot(**options)


def colour(index: int, alpha: float | None = None) -> Any:
    return matplotlib("colors").to_rgba(f"C{index}", alpha)


def region_colour(index: int) -> Any:
    """Give the colour of a class's region. Neighbours differ in opacity too, for grey print."""
    return colour(index, (0.08, 0.2, 0.14)[index % 3])


def text_colour() -> Any:
    return matplotlib("pyplot").rcParams["text.color"]


def grey(alpha: float) -> Any:
    return matplotlib("colors").to_rgba(text_colour(), alpha)


def scaled(points: float) -> float:
    """Scale a width or size with the font, so that lines and marks grow on a slide."""
    return float(points * (matplotlib("pyplot").rcParams["font.size"] / 10) ** 0.6)


def make_line(x: Any = (), y: Any = (), **style: Any) -> Any:
    """Make a line. With no points, it is a handle for the legend."""
    return matplotlib("lines").Line2D(x, y, **{"c": text_colour(), "lw": scaled(1.6)} | style)


def make_patch(face: Any, **options: Any) -> Any:
    """Make the legend's handle for an area."""
    return matplotlib("patches").Patch(facecolor=face, **{"lw": 0} | options)


def round_for_display(value: float, digits: int = 4) -> float:
    """Keep a decimal of up to seven digits as it is, and round any other number."""
    return value if float(f"{value:.7g}") == value else float(f"{value:.{digits}g}")
