"""A neuron learns AND and OR, but not XOR. Needs the `separability` extra."""

import warnings

from perceptron import ConvergenceWarning, Perceptron, separability

inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
gates = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "XOR": [0, 1, 1, 0]}

warnings.simplefilter("ignore", ConvergenceWarning)  # stop_reason_ says the same
for name, outputs in gates.items():
    model = Perceptron().fit(inputs, outputs)
    verdict = model.boundary_ if model.converged_ else separability(inputs, outputs)
    print(f"{name}: {model.stop_reason_} after {model.n_epochs_} epochs. {verdict}")
