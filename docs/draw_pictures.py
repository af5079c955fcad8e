"""Redraw the pictures of the README and the manual. Needs the `plot` extra."""

from pathlib import Path

import matplotlib.pyplot as plt

from perceptron import Neuron, Perceptron, plot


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

    X, y = [[2, 1], [1, 3], [4, 1]], [1, 0, 1]
    model = Perceptron(1).fit(X, y)
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    plot.boundary(model, X, y, ax=left)
    plot.mistakes(model, ax=right)
    save("slide.png")

    plot.animate(model, X, y, interval=1200).save(folder / "learning.gif", writer="pillow", dpi=90)


if __name__ == "__main__":
    draw_pictures(Path(__file__).with_name("images"))
