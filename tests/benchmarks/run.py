"""Run every benchmark, or those named: `python tests/benchmarks/run.py FOLDER [corners ...]`.

FOLDER holds the data sets that docs/performance.md lists.
"""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

import columns
import forward
import jobs
import kernel
import quality
import raw_frames
import raw_records
import streams
import threadpoolctl

BENCHMARKS = {
    function.__name__: function
    for function in (
        *(jobs.many_classes, jobs.sigmoid_speed, jobs.corners, jobs.whole_script),
        *(raw_frames.raw_frames, raw_frames.small_tables, columns.kinds_of_column),
        *(streams.single_records, streams.replayed_log, kernel.kernel_noisy),
        *(raw_frames.published_tables, forward.forward_splits, streams.pruning),
        *(quality.self_tuning, quality.softmax, raw_records.raw_streams, streams.drift),
    )
}

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(f"{__doc__}\nThe benchmarks are {', '.join(BENCHMARKS)}.")
    packages = ["numpy", "numba", "scikit-learn", "pandas", "skrub", "river", "nltk"]
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in packages))
    print("BLAS kernels:", {pool.get("architecture") for pool in threadpoolctl.threadpool_info()})
    with threadpoolctl.threadpool_limits(1):
        for name in sys.argv[2:] or BENCHMARKS:
            BENCHMARKS[name](Path(sys.argv[1]))
