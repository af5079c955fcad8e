"""Run every benchmark, or those named: `python tests/benchmarks/run.py [fits memory ...]`."""

import platform
import sys
from importlib.metadata import version

import quality
import scale
import skipping
import speed
import threadpoolctl

BENCHMARKS = {
    function.__name__: function
    for function in (
        *(speed.fits, speed.other_calls, speed.import_time, skipping.long_runs),
        *(scale.memory, scale.growth, scale.proofs),
        *(quality.accuracy, quality.log_loss),
    )
}

if __name__ == "__main__":
    packages = ["numpy", "numba", "scikit-learn", "mlpack", "river"]
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in packages))
    print("BLAS kernels:", {pool.get("architecture") for pool in threadpoolctl.threadpool_info()})
    with threadpoolctl.threadpool_limits(1):
        for name in sys.argv[1:] or BENCHMARKS:
            BENCHMARKS[name]()
