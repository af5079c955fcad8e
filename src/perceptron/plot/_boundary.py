"""The records and the decision boundary, in the view that suits the number of inputs."""

import itertools
import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import import_extra
from .._inputs.options import flag
from .._neuron import Neuron
from .._types import Data, Floats
from ._captions import add_legend, add_title, keep_inside, room_of, titles_of
from ._marks import draw_arrow, draw_line, draw_records, padded
from ._regions import Grid, crossings, in_turn, shade_sides
from ._scene import Scene, read_scene
from ._style import LITERAL, Key, axes_or_new, bold, colour, grey, ink, stroke, swatch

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
        limits, marks = view_of(axes, scene, points), {}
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


def view_of(ax: Any, scene: Scene, points: Floats) -> Floats:
    """Give the limits of each axis."""
    limits, n_inputs = padded(points), scene.features.shape[1]
    if len(points) != n_inputs:
        limits[1] = (-0.12, 1.12) if _is_curve(scene) else (-0.6, len(scene.classes) - 0.4)
        limits[0] = limits[0] if n_inputs == 1 else padded(np.append(points[0], 0)[np.newaxis])[0]
    return limits


def draw(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool = False) -> Key:
    """Draw all but the captions."""
    if ax.name == "3d":
        key = _draw_plane(ax, scene, points, limits)
    else:
        key = _draw_flat(ax, scene, points, limits, margin)
    ax.set(**dict(zip(("xlim", "ylim", "zlim"), limits, strict=False)))
    return draw_records(ax, scene, points) | key


def _draw_flat(ax: Any, scene: Scene, points: Floats, limits: Floats, margin: bool) -> Key:
    flat = _label_strips(ax, scene) if scene.features.shape[1] != 2 else scene
    if scene.features.shape[1] <= 2:
        scene.label_axes(ax)
    is_line = isinstance(flat.model, Neuron)
    by_probability = scene.is_sigmoid and not _is_curve(scene)
    is_plain = not by_probability or len(scene.classes) > 2
    key = {
        "boundary, P = 0.5"
        if scene.is_sigmoid and len(scene.classes) == 2
        else "boundary": stroke()
    }
    if margin or by_probability or not is_line:
        grid = Grid(ax, flat, limits)
    if is_line:
        if is_plain:
            shade_sides(ax, flat.model, limits)
        is_seen = draw_line(ax, flat.model, limits, "boundary") or not flat.model.boundary.exists
    else:
        is_seen = grid.regions(is_plain)
    if not is_seen:
        _say_out_of_view(ax)
    if by_probability:
        key |= grid.probabilities()
    elif scene.is_sigmoid:
        along = np.linspace(limits[0, 0], limits[0, 1], 801)
        chances = scene.probabilities(along[:, np.newaxis])[:, 1]
        (key["probability"],) = ax.plot(
            along, chances, c=colour(2), lw=bold(2), label="probability"
        )
    return key | _draw_margin(grid, scene) if margin else key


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
        weight, bias = (
            (_length(scene), 0 if _length(scene) else model.bias) if is_neuron else (1, 0)
        )
    elif is_neuron:
        weight, bias = model.weights[0], model.bias
    else:
        return scene
    activation = "sigmoid" if scene.is_sigmoid else "step"
    at_zero = model.at_zero if is_neuron else "negative"
    return scene._replace(model=Neuron([weight, 0], bias, activation, at_zero))  # type: ignore[arg-type]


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


def _draw_plane(ax: Any, scene: Scene, points: Floats, limits: Floats) -> Key:
    neuron, cuts = scene.model, crossings(scene.model, limits)
    if len(cuts) >= 3:
        polygons = import_extra("mpl_toolkits.mplot3d.art3d", "plot").Poly3DCollection
        ax.add_collection3d(
            polygons([in_turn(cuts, limits)], facecolor=grey(0.15), edgecolor=ink())
        )
        # Look nearly along the plane, so that the classes are seen on its two sides.
        across = neuron.weights * np.ptp(limits, axis=1) / [4, 4, 3]
        ax.view_init(*_edge_on(across / np.abs(across).max()))
    elif neuron.boundary.exists:
        _say_out_of_view(ax)
    key = {"boundary": swatch(grey(0.15), edgecolor=ink(), lw=1)}
    if points.shape[1] <= 30:
        for x, y, z in points.T:
            (key["drop to the floor"],) = ax.plot(
                [x, x], [y, y], [limits[2][0], z], ":", color=ink(), lw=0.8
            )
    scene.label_axes(ax)
    ax.locator_params(nbins=4, steps=[1, 2, 5, 10])
    ax.tick_params(labelsize=bold(9), pad=0)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_rotate_label(None if scene.names else False)
        axis.labelpad = bold(6)
    ax.set_box_aspect((4, 4, 3), zoom=0.9)
    return key


def _edge_on(normal: Floats) -> tuple[float, float]:
    """Give the elevation and azimuth, of those that show all three axes, that suit a plane best."""

    def awkwardness(view: tuple[int, int]) -> float:
        up, around = np.radians(view)
        sight = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        return float(abs(abs(sight @ normal) / np.linalg.norm(normal) - 0.15))

    azimuths = [turn + angle for turn in (-90, -180) for angle in range(20, 71, 5)]
    return min(itertools.product((20, 12, 28), azimuths), key=awkwardness)


def _say_out_of_view(ax: Any) -> None:
    write = ax.text2D if ax.name == "3d" else ax.text
    place = {"transform": ax.transAxes, "ha": "center", "va": "top", "fontsize": "small"}
    write(0.5, 0.98, "the boundary is out of view", **place)
