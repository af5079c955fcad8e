"""`progress=True`: a bar that counts each neuron's epochs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._errors import import_extra
from ._stopping import Run


@contextmanager
def progress_bar(wanted: bool, runs: list[Run]) -> Iterator[Callable[[int], bool]]:
    """Give the function that closes a neuron's epoch and tells whether its run is over."""
    if not wanted:
        yield lambda n: runs[n].is_over()
        return
    tqdm = import_extra("tqdm", "progress").tqdm
    with tqdm(unit="epoch", total=sum(run.budget for run in runs)) as bar:

        def is_over(n: int) -> bool:
            epochs_before, over = len(runs[n].mistakes), runs[n].is_over()
            bar.set_postfix_str(f"mistakes={runs[n].mistakes[-1]}", refresh=False)
            bar.update(len(runs[n].mistakes) - epochs_before)
            return over

        yield is_over
        bar.total = bar.n  # a run that stops early is complete too
