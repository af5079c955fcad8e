"""The records and the decision boundary, in the view that suits the number of inputs."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.options import flag
from .._neuron import Neuron
from .._types import Activation, AtZero, Data, Floats
from ._captions import add_legend, add_title, fit_in_figure, max_caption_size, titles_of
from ._marks import (
    draw_arrow,
    draw_line,
    draw_records,
    note_out_of_view,
    padded_limits,
    place_arrows,
)
from ._regions import Grid, draw_plane, shade_sides
from ._scene import Scene, read_scene
from ._style import PLAIN_TEXT, Legend, axes_or_new, make_line, make_patch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_WIDENING = 5  # times the records' extent


def boundary(
    model: Data,
    X: Data,
    y: Data,
    ax: "Axes | None" = None,
    *,
    arrow: bool = False,
    margin: bool = False,
) -> "Axes":
    """Draw the records, the region of each class, the boundary and the mistakes. Give the axes.

    One input gives a threshold, two a line or a curve, three a plane, and more give each record's
    signed distance, or its z if the model is not one neuron. A sigmoid is shaded by probability,
    and is an S-curve for one input.

    An open model's `has(key)` features do not count among up to three inputs. The picture is then
    of the records that have every measurement, and its legend counts the others.

    Parameters
    ----------
    model : Neuron, a trained model, or a pipeline that ends in one
        Three or more classes need one or two inputs.
    X, y : array-like
        The records and labels. A kernel's support records are ringed if these trained it.
    ax : matplotlib.axes.Axes, optional
        Where to draw. For a plane, pass none or ones made with `projection="3d"`.
    arrow : bool
        Show the direction of the weight vector, on axes of equal scale. For one neuron with two
        inputs.
    margin : bool
        Show the band where |z| is below the model's `margin`. If that is 0, the band reaches the
        nearest record. For two classes, on flat axes.
    """
    scene = read_scene(model, X, y)
    arrow = read_arrow(arrow, scene)
    margin = flag("margin", margin)
    if margin and (len(scene.classes) > 2 or getattr(ax, "name", "") == "3d"):
        raise ValueError(
            "margin=True needs two classes and flat axes. Pass flat axes, or draw one of a "
            "OneVsRest's estimators_."
        )
    axes: Axes = axes_for(scene, ax, allow_3d=not margin)
    points = coordinates(axes, scene)
    if arrow and scene.model.boundary.exists:
        arrows, limits = place_arrows([scene.model], points)
        arrow_entry = draw_arrow(axes, arrows[scene.model])
    else:
        limits, arrow_entry = axis_limits(scene, _with_nearest_of_boundary(scene, points)), {}
    entries = draw(axes, scene, points, limits, margin) | arrow_entry
    max_size = max_caption_size(axes)
    add_title(axes, titles_of(scene), max_size)
    add_legend(axes, entries.items(), max_size)
    fit_in_figure(axes)
    return axes


def read_arrow(value: object, scene: Scene) -> bool:
    """Check the option `arrow`."""
    arrow = flag("arrow", value)
    if arrow and not (isinstance(scene.model, Neuron) and scene.features.shape[1] == 2):
        raise ValueError(
            "arrow=True needs a Perceptron or a Neuron with two inputs, whose weights are a "
            "direction in the picture. Leave it out, or draw such a model."
        )
    return arrow


def axes_for(scene: Scene, ax: Any, allow_3d: bool = True) -> Any:
    n_inputs = scene.features.shape[1]
    if len(scene.classes) > 2 and n_inputs > 2:
        raise ValueError(
            f"The regions of {len(scene.classes)} classes need one or two inputs; X has "
            f"{n_inputs}. Train on two columns, or on two made by PCA."
        )
    has_plane = n_inputs == 3 and isinstance(scene.model, Neuron)
    if ax is not None and ax.name == "3d" and not has_plane:
        raise ValueError(
            f"3-D axes need three inputs and one neuron; got {type(scene.model).__name__}, and X "
            f"has {n_inputs}. Pass flat axes."
        )
    return axes_or_new(ax, projection="3d" if has_plane and allow_3d else None)


def coordinates(ax: Any, scene: Scene) -> Floats:
    """Give the records' coordinates, with a row for each axis.

    If the inputs do not match the axes, each class gets a horizontal strip.
    """
    n_inputs = scene.features.shape[1]
    if n_inputs == 2 or ax.name == "3d":
        return np.array(scene.records().T)
    if n_inputs == 1:
        return np.array([scene.records()[:, 0], scene.codes])
    # Steps of the golden ratio spread the records evenly across their strip.
    spread = 0.7 * ((0.5 + 0.618034 * np.arange(len(scene.codes))) % 1 - 0.5)
    return np.array([scene.net_inputs() / (_weight_norm(scene) or 1), scene.codes + spread])


def axis_limits(scene: Scene, points: Floats) -> Floats:
    """Give the limits of each axis."""
    limits = padded_limits(points)
    n_inputs = scene.features.shape[1]
    if len(points) != n_inputs:
        limits[1] = (-0.12, 1.12) if _is_s_curve(scene) else (-0.6, len(scene.classes) - 0.4)
        if n_inputs > 1:  # keep the boundary, at 0, in view
            limits[0] = padded_limits(np.append(points[0], 0)[np.newaxis])[0]
    return limits


def _with_nearest_of_boundary(scene: Scene, points: Floats) -> Floats:
    """Add the nearest point of a boundary that has every record on one side, unless it is far.

    With two classes the records alone set the axes, so that those hold still as the line moves.
    """
    neuron, n_inputs = scene.model, scene.features.shape[1]
    has_one_class = np.ptp(scene.codes) == 0
    if not (has_one_class and _weight_norm(scene) and n_inputs <= len(points)):
        return points
    z = scene.net_inputs()
    if z.min() <= 0 <= z.max():
        return points
    nearest = np.abs(z).argmin()
    foot = points[:, nearest].copy()
    foot[:n_inputs] -= z[nearest] / _weight_norm(scene) * (neuron.weights / _weight_norm(scene))
    wider = np.column_stack([points, foot])
    old_size, new_size = (np.ptp(each[:n_inputs], axis=1).max() for each in (points, wider))
    is_bearable = old_size == 0 or new_size <= _MOST_WIDENING * old_size
    return wider if is_bearable and np.isfinite(foot).all() else points


def draw(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool = False) -> Legend:
    """Draw everything but the title and the legend."""
    if ax.name == "3d":
        entries = draw_plane(ax, scene, points, limits)
    else:
        entries = _draw_2d(ax, scene, points, limits, margin)
    ax.set(**dict(zip(("xlim", "ylim", "zlim"), limits, strict=False)))
    return draw_records(ax, scene, points) | entries


def _draw_2d(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool) -> Legend:
    view = _label_strips(ax, scene) if scene.features.shape[1] != 2 else scene
    if scene.features.shape[1] <= 2:
        scene.label_axes(ax)
    is_line = isinstance(view.model, Neuron)
    is_binary = len(scene.classes) == 2
    shows_regions = not (scene.is_sigmoid and is_binary) or _is_s_curve(scene)
    entries = {"boundary, P = 0.5" if scene.is_sigmoid and is_binary else "boundary": make_line()}
    grid = Grid(ax, view, limits) if margin or scene.is_sigmoid or not is_line else None
    if grid and not is_line:
        is_in_view = grid.draw_regions(shows_regions)
    else:
        if shows_regions:
            shade_sides(ax, view.model, limits)
        is_in_view = draw_line(ax, view.model, limits, "boundary") or not view.model.boundary.exists
    if not is_in_view:
        note_out_of_view(ax)
    if grid and scene.is_sigmoid:
        entries |= grid.draw_s_curve() if _is_s_curve(scene) else grid.draw_probabilities()
    if grid and margin:
        entries |= _draw_margin(grid, scene)
    return entries


def _label_strips(ax: Any, scene: Scene) -> Scene:
    """Label the classes' strips. Give the scene with a neuron of the horizontal position alone."""
    if _is_s_curve(scene):
        ax.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
        ax.set_ylabel(f"P(class {scene.labels[1]})", **PLAIN_TEXT)
    else:
        labels = [textwrap.fill(label, 14) for label in scene.labels]
        ax.set_yticks(range(len(labels)), labels, **PLAIN_TEXT)
        ax.set_ylabel("class")
    model = scene.model
    is_neuron = isinstance(model, Neuron)
    if scene.features.shape[1] > 1:
        ax.set_xlabel("signed distance" if _weight_norm(scene) else "net input z")
        weight = _weight_norm(scene) if is_neuron else 1.0
        bias = 0.0 if weight else model.bias  # with no weights, the bias alone decides
    elif is_neuron:
        weight, bias = model.weights[0], model.bias
    else:
        return scene
    activation: Activation = "sigmoid" if scene.is_sigmoid else "step"
    at_zero: AtZero = model.at_zero if is_neuron else "negative"
    return scene._replace(model=Neuron([weight, 0], bias, activation, at_zero))


def _draw_margin(grid: Grid, scene: Scene) -> Legend:
    signs = np.where(scene.codes == 1, 1.0, -1.0)
    width = scene.margin or float((signs * scene.net_inputs()).min())
    if width <= 0:
        return {"no margin": make_patch("none")}
    is_distance = _weight_norm(scene) and not scene.margin
    size = f"{width / _weight_norm(scene):.3g}" if is_distance else f"|z| < {width:.3g}"
    return {f"margin {size}": grid.draw_margin(width)}


def _weight_norm(scene: Scene) -> float:
    """Give |w|, or 0 for a model that has none."""
    return math.hypot(*scene.model.weights.tolist()) if isinstance(scene.model, Neuron) else 0.0


def _is_s_curve(scene: Scene) -> bool:
    return scene.is_sigmoid and scene.features.shape[1] == 1 and len(scene.classes) == 2
