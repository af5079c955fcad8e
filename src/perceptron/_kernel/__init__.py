"""What `KernelPerceptron` needs beside its rule, which is in `dual.py`."""
