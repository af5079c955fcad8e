"""One record, x = (1, 2), learnt in two updates, with all the arithmetic."""

from perceptron import Perceptron

model = Perceptron(learning_rate=0.1, initial_weights=[0.2, -0.5], initial_bias=0.1, trace=True)
model.fit([[1, 2]], [1])

print(model.trace_.explain())
print("\nboundary:", model.boundary_)
for point in ([2, 1], [0, 5]):
    print(f"{point}: z = {model.neuron_.net_input(point)}, class {model.predict_one(point)}")
