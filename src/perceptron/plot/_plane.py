"""Three inputs: the boundary as a plane in a box."""

import itertools
from typing import Any

import numpy as np

from .._errors import import_extra
from .._types import Floats
from ._marks import say_out_of_view
from ._regions import crossings, in_turn
from ._scene import Scene
from ._style import Key, bold, grey, ink, swatch


def draw_plane(ax: Any, scene: Scene, points: Floats, limits: Floats) -> Key:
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
        say_out_of_view(ax)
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
