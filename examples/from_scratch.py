"""The perceptron rule in plain Python, with no library."""

hours = [[7, 3, 7], [2, 5, 8], [4, 3, 7]]
passed = [1, 0, 1]

rate = 0.1
weights = [0.0, 0.0, 0.0]
bias = 0.0
for _epoch in range(10):
    for x, target in zip(hours, passed, strict=True):
        z = sum(weights[i] * x[i] for i in range(len(x))) + bias
        output = 1 if z > 0 else 0
        error = target - output
        for i in range(len(x)):
            weights[i] += rate * error * x[i]
        bias += rate * error

print("weights:", [round(w, 6) for w in weights], "bias:", round(bias, 6))
