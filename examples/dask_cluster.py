"""Train and predict on a two-worker Dask cluster. Needs dask-ml."""

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster
from dask_ml.wrappers import Incremental, ParallelPostFit

from perceptron import Perceptron


def main() -> None:
    X = np.random.default_rng(0).normal(size=(10_000, 5))
    y = (X @ [1, -2, 3, 0, 1] > 0).astype(int)
    chunked_X, chunked_y = da.from_array(X, chunks=(1000, -1)), da.from_array(y, chunks=1000)

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster):
        # The rule depends on the order, so keep the blocks in theirs.
        trainer = Incremental(Perceptron(), shuffle_blocks=False)
        model = trainer.fit(chunked_X, chunked_y, classes=[0, 1]).estimator_
        predictions = ParallelPostFit(model).predict(chunked_X).compute()

    in_memory = Perceptron().partial_fit(X, y)
    print("same weights as one pass in memory:", model.neuron_ == in_memory.neuron_)
    print("same predictions:", np.array_equal(predictions, in_memory.predict(X)))


if __name__ == "__main__":
    main()
