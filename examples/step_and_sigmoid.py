"""Near z = 0 the step jumps, while the sigmoid hardly moves."""

from perceptron import sigmoid, step

print("   z  step  sigmoid")
for z in (-0.1, 0.0, 0.1):
    print(f"{z:4}  {step(z):4}  {sigmoid(z):7.3f}")
