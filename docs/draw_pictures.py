"""Redraw the pictures of the README and the manual. Needs the `plot` extra and scikit-learn."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from perceptron import KernelPerceptron, Neuron, OneVsRest, Perceptron, plot


def draw_pictures(folder: Path) -> None:
    def save(name: str) -> None:
        plt.savefig(folder / name, dpi=100, metadata={"Software": None})
        plt.close()

    hours, results = [[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1]
    plot.boundary(Perceptron().fit(hours, results), hours, results)
    save("students.png")

    plot.neuron(Neuron([0.2, -0.5], bias=0.1))
    save("neuron.png")

    plot.activations(plt.subplots(figsize=(6.4, 3.6), layout="constrained")[1])
    save("activations.png")

    around, places = [[0, 0], [3, 0], [-2, 2], [-2, -2]], ["inner", "outer", "outer", "outer"]
    plot.boundary(KernelPerceptron().fit(around, places), around, places)
    save("kernel.png")

    X, y = [[2, 1], [1, 3], [4, 1]], [1, 0, 1]
    model = Perceptron(1).fit(X, y)
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    plot.boundary(model, X, y, ax=left, arrow=True, margin=True)
    plot.mistakes(model, ax=right)
    save("slide.png")

    spots = np.random.default_rng(0).normal(size=(3, 20, 2)) * 0.7 + [
        [[0, 0]],
        [[3, 0]],
        [[1.5, 2.5]],
    ]
    points, kinds = spots.reshape(60, 2), np.repeat(["a", "b", "c"], 20)
    sigmoid = Perceptron(0.1, activation="sigmoid", max_epochs=10, stop_early=False, shuffle=True)
    squares = make_pipeline(PolynomialFeatures(2), Perceptron(standardize=True, keep="average"))
    ring = np.linalg.norm(points - [1.5, 0.8], axis=1) < 1.6
    _, panels = plt.subplots(2, 2, figsize=(9, 7.5), layout="constrained")
    for ax, (each, inputs, labels) in zip(
        panels.flat,
        [
            (OneVsRest(Perceptron(keep="average")), points, kinds),
            (squares, points, np.where(ring, "near", "far")),
            (sigmoid, points[:40], kinds[:40]),
            (sigmoid, points[:40, :1], kinds[:40]),
        ],
        strict=True,
    ):
        plot.boundary(each.fit(inputs, labels), inputs, labels, ax)
    save("models.png")

    plot.animate(model, X, y, interval=1200).save(folder / "learning.gif", writer="pillow", dpi=90)


if __name__ == "__main__":
    draw_pictures(Path(__file__).with_name("images"))
