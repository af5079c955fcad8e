"""`progress=True`: a bar that counts each submodel's epochs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._errors import import_extra
from .._types import Data
from .stopping import Convergence


class Progress:
    """`bar` is tqdm's, or None to show nothing."""

    def __init__(self, bar: Data) -> None:
        self._bar = bar
        self._runs: Sequence[Convergence] = ()
        self._n_searched = 0

    def show_search(self, n_done: int, n_expected: int) -> None:
        """Show how far the search for the number of passes is."""
        self._n_searched = n_done
        self._show(n_expected, "choosing the number of epochs")

    def follow(self, runs: Sequence[Convergence]) -> None:
        self._runs = runs

    def show(self, latest: Sequence[Convergence]) -> None:
        """Show how far the runs are, given those that have just had an epoch."""
        n_expected = self._n_searched + sum(run.budget for run in self._runs)
        self._show(n_expected, f"mistakes={latest[-1].mistakes[-1]}")

    def _show(self, n_expected: int, note: str) -> None:
        if self._bar is None:
            return
        n_done = self._n_searched + sum(len(run.mistakes) for run in self._runs)
        self._bar.total = n_expected
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(n_done - self._bar.n)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress]:
    if not wanted:
        yield Progress(None)
        return
    with import_extra("tqdm", "progress").tqdm(unit="epoch") as bar:
        yield Progress(bar)
        bar.total = bar.n  # a run that stops early is complete too
