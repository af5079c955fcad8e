"""Records ready to draw, with the parts that every view of them shares."""

import re
from typing import Any, NamedTuple

import numpy as np

from .._activations import LOW_TARGET
from .._boundary import DecisionBoundary
from .._inputs.features import Features
from .._inputs.frames import names_of
from .._inputs.labels import infer_classes, read_labels, require_two
from .._inputs.tables import read_table
from .._neuron import Neuron
from .._text import input_names, one_line
from .._types import Bools, Data, Floats
from ..estimator import Perceptron
from ._style import LITERAL, add_legend, colour, ink, matplotlib, neuron_of, shortened


class Scene(NamedTuple):
    features: Features
    high: Bools
    classes: list[str]
    names: tuple[str, ...] | None

    def coordinates(self) -> Floats:
        """Give a row of values for each input. Only for few inputs, so it may be dense."""
        block = self.features.take(range(self.features.shape[0]))
        return np.array((block.toarray() if self.features.is_sparse else block).T)

    def label_axes(self, ax: Any) -> None:
        for axis, name in zip("xyz", input_names(self.names, self.features.shape[1]), strict=False):
            getattr(ax, f"set_{axis}label")(one_line(name), **LITERAL)

    def draw_points(self, ax: Any, neuron: Neuron, points: Floats, **options: Any) -> None:
        """Draw the records, ring the mistakes, and add the equation and the legend."""
        size = float(np.clip(4000 / len(self.high), 10, 55))
        handles = [
            ax.scatter(
                *points[:, self.high == is_high],
                s=size,
                marker="o^"[is_high],
                facecolors=colour(1) if is_high else "none",
                edgecolors=colour(is_high),
                linewidths=1.4 if size > 20 else 0.7,
                zorder=3,
                label=f"class {self.classes[is_high]}",
                **options,
            )
            for is_high in (0, 1)
        ]
        wrong = neuron._fires(self.features) != self.high
        if wrong.any():
            ring = {"facecolors": "none", "edgecolors": ink(), "marker": "s"}
            ring["linewidths"] = 1 if size > 20 else 0.25
            label = f"mistake ({wrong.sum():,})"
            handles.append(
                ax.scatter(
                    *points[:, wrong], s=3.6 * size, zorder=4, label=label, **ring, **options
                )
            )
        # Below the axes, where it hides no record.
        drop = 6 if ax.name == "3d" else 34
        under = ax.transAxes + _shift_down(ax, drop)
        add_legend(
            ax,
            handles,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=under,
            ncols=3 if len("".join(self.classes)) <= 30 else 1,
            frameon=False,
            markerscale=(40 / size) ** 0.5,
            columnspacing=1,
            handletextpad=0.2,
        )
        ax.set_title(self._equation(neuron), **LITERAL)

    def _equation(self, neuron: Neuron) -> str:
        if np.count_nonzero(neuron.weights) > 6:
            return f"w·x + b = 0, with {len(neuron.weights):,} inputs"
        # Far from the origin, four digits can name another line than the one that is drawn.
        z = neuron._scorer.signs(self.features)
        for digits in range(4, 14):
            *weights, bias = (shortened(v, digits) for v in [*neuron.weights.tolist(), neuron.bias])
            shift = np.abs(Neuron(weights, bias)._scorer.signs(self.features) - z)
            if shift.max() <= 1e-3 * np.abs(z).max():
                break
        lines = [""]
        for term in re.split(r"(?= [-+] )", str(DecisionBoundary(weights, bias, self.names))):
            if lines[-1] and len(lines[-1] + term) > 60:
                lines.append("")
            lines[-1] += term
        return "\n".join(lines)


def read_scene(model: Perceptron | Neuron, X: Data, y: Data) -> tuple[Neuron, Scene]:
    neuron, columns = neuron_of(model)
    features = read_table(X, len(neuron.weights), columns, type(model).__name__)
    labels = read_labels(y, features.shape)
    if isinstance(model, Perceptron):
        classes = model.classes_
    else:
        classes = infer_classes(labels.classes, LOW_TARGET[neuron.activation])
        require_two(classes)
    features.reach()
    high = labels.among(classes).codes == 1
    texts = [one_line(str(label)) for label in classes.tolist()]
    return neuron, Scene(features, high, texts, names_of(features.columns))


def _shift_down(ax: Any, points: float) -> Any:
    return matplotlib("transforms").ScaledTranslation(0, -points / 72, ax.figure.dpi_scale_trans)
