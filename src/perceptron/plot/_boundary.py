"""The records and the decision boundary, in the view that suits the number of inputs."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.options import flag
from .._neuron import Neuron
from .._types import Activation, Data, Floats
from ._captions import add_legend, add_title, keep_inside, room_of, titles_of
from ._marks import draw_arrow, draw_line, draw_records, padded, say_out_of_view
from ._plane import draw_plane
from ._regions import Grid, shade_sides
from ._scene import Scene, read_scene
from ._style import LITERAL, Key, axes_or_new, stroke, swatch

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def boundary(
    model: Any,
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
    scene, arrow, margin = read_scene(model, X, y), flag("arrow", arrow), flag("margin", margin)
    if arrow and not (isinstance(scene.model, Neuron) and scene.features.shape[1] == 2):
        raise ValueError(
            "arrow=True needs a Perceptron or a Neuron with two inputs, whose weights are a "
            "direction in the picture. Leave it out, or draw such a model."
        )
    if margin and (len(scene.classes) > 2 or getattr(ax, "name", "") == "3d"):
        raise ValueError(
            "margin=True needs two classes and flat axes. Pass flat axes, or draw one of a "
            "OneVsRest's estimators_."
        )
    axes: Axes = axes_for(scene, ax, may_be_solid=not margin)
    points = positions(axes, scene)
    if arrow and scene.model.boundary.exists:
        limits, marks = draw_arrow(axes, scene.model, points)
    else:
        limits, marks = view_of(scene, points), {}
    key = draw(axes, scene, points, limits, margin) | marks
    room = room_of(axes)
    add_title(axes, titles_of(scene), room)
    add_legend(axes, key, room)
    keep_inside(axes)
    return axes


def axes_for(scene: Scene, ax: Any, may_be_solid: bool = True) -> Any:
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
    return axes_or_new(ax, projection="3d" if has_plane and may_be_solid else None)


def positions(ax: Any, scene: Scene) -> Floats:
    """Give the records' places, a row for each axis. Lacking one, each class gets a strip."""
    n_inputs = scene.features.shape[1]
    if n_inputs == 2 or ax.name == "3d":
        return np.array(scene.records().T)
    if n_inputs == 1:
        return np.array([scene.records()[:, 0], scene.codes])
    # Steps of the golden ratio spread the records evenly across their strip.
    spread = 0.7 * ((0.5 + 0.618034 * np.arange(len(scene.codes))) % 1 - 0.5)
    return np.array([scene.net_inputs() / (_length(scene) or 1), scene.codes + spread])


def view_of(scene: Scene, points: Floats) -> Floats:
    """Give the limits of each axis."""
    limits, n_inputs = padded(points), scene.features.shape[1]
    if len(points) != n_inputs:
        limits[1] = (-0.12, 1.12) if _is_curve(scene) else (-0.6, len(scene.classes) - 0.4)
        limits[0] = limits[0] if n_inputs == 1 else padded(np.append(points[0], 0)[np.newaxis])[0]
    return limits


def draw(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool = False) -> Key:
    """Draw all but the captions."""
    if ax.name == "3d":
        key = draw_plane(ax, scene, points, limits)
    else:
        key = _draw_flat(ax, scene, points, limits, margin)
    ax.set(**dict(zip(("xlim", "ylim", "zlim"), limits, strict=False)))
    return draw_records(ax, scene, points) | key


def _draw_flat(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool) -> Key:
    flat = _label_strips(ax, scene) if scene.features.shape[1] != 2 else scene
    if scene.features.shape[1] <= 2:
        scene.label_axes(ax)
    is_line, is_pair = isinstance(flat.model, Neuron), len(scene.classes) == 2
    is_plain = not (scene.is_sigmoid and is_pair) or _is_curve(scene)
    key = {"boundary" + ", P = 0.5" * (scene.is_sigmoid and is_pair): stroke()}
    grid = Grid(ax, flat, limits) if margin or scene.is_sigmoid or not is_line else None
    if grid and not is_line:
        is_seen = grid.regions(is_plain)
    else:
        if is_plain:
            shade_sides(ax, flat.model, limits)
        is_seen = draw_line(ax, flat.model, limits, "boundary") or not flat.model.boundary.exists
    if not is_seen:
        say_out_of_view(ax)
    if grid and scene.is_sigmoid:
        key |= grid.s_curve() if _is_curve(scene) else grid.probabilities()
    return key | _draw_margin(grid, scene) if grid and margin else key


def _label_strips(ax: Any, scene: Scene) -> Scene:
    """Name the strips, and give the scene with its model as it is seen along them."""
    if _is_curve(scene):
        ax.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
        ax.set_ylabel(f"P(class {scene.labels[1]})", **LITERAL)
    else:
        labels = [textwrap.fill(label, 14) for label in scene.labels]
        ax.set_yticks(range(len(labels)), labels, **LITERAL)
        ax.set_ylabel("class")
    model, is_neuron = scene.model, isinstance(scene.model, Neuron)
    if scene.features.shape[1] > 1:
        ax.set_xlabel("signed distance" if _length(scene) else "net input z")
        weight, bias = _length(scene) if is_neuron else 1.0, 0.0
        if not weight:  # the bias alone decides
            bias = model.bias
    elif is_neuron:
        weight, bias = model.weights[0], model.bias
    else:
        return scene
    activation: Activation = "sigmoid" if scene.is_sigmoid else "step"
    at_zero: Any = model.at_zero if is_neuron else "negative"
    return scene._replace(model=Neuron([weight, 0], bias, activation, at_zero))


def _draw_margin(grid: Grid, scene: Scene) -> Key:
    reach = scene.margin or float((scene.net_inputs() * (2.0 * scene.codes - 1)).min())
    if reach <= 0:
        return {"no margin": swatch("none")}
    is_distance = _length(scene) and not scene.margin
    size = f"{reach / _length(scene):.3g}" if is_distance else f"|z| < {reach:.3g}"
    return {f"margin {size}": grid.band(reach)}


def _length(scene: Scene) -> float:
    """Give |w|, or 0 for a model that has none."""
    return math.hypot(*scene.model.weights.tolist()) if isinstance(scene.model, Neuron) else 0.0


def _is_curve(scene: Scene) -> bool:
    return scene.is_sigmoid and scene.features.shape[1] == 1 and len(scene.classes) == 2
