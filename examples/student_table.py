"""Who passes? Three students, by their hours of study, play and sleep."""

from perceptron import Perceptron

hours = [[7, 3, 7], [2, 5, 8], [4, 3, 7]]
passed = [1, 0, 1]

model = Perceptron(trace=True).fit(hours, passed)

print(model.trace_)
print("weights:", model.weights_.tolist(), "bias:", model.bias_)
print("boundary:", model.boundary_)
print("predictions:", model.predict(hours).tolist())
