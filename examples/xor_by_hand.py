"""Three neurons in two layers compute XOR: "either, and not both"."""

from perceptron import Neuron

either = Neuron([1, 1], bias=-0.5)
not_both = Neuron([-1, -1], bias=1.5)
both = Neuron([1, 1], bias=-1.5)

for x in ([0, 0], [0, 1], [1, 0], [1, 1]):
    hidden = [either(x), not_both(x)]
    print(x, "->", hidden, "->", both(hidden))
