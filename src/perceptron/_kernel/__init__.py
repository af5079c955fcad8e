"""What `KernelPerceptron` runs: the rule is in `dual`, and the kernels in `functions`."""
