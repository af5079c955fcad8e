"""`separability`: the question, and the verified answer."""

import math
import sys
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import TypeAlias

import numpy as np

from .._inputs import options
from .._inputs.features import Features
from .._inputs.frames import names_of
from .._inputs.labels import read_labels, require_two
from .._inputs.sparse import Sparse
from .._inputs.tables import read_table
from .._neuron import Neuron
from .._text import counted, number
from .._types import Data, Floats, Indices
from .clock import Clock, OutOfTimeError
from .columns import untangled
from .proof import proven_conflict
from .search import by_the_rule, propose, rows_of

_ZOOMS = 4
_MOST_DENSE_CELLS = 10**7
_MOST_TIDIED = 1000  # weights
_LONGEST_TRAINING = 200  # seconds, so that HiGHS gets its turn even with no limit

Evidence: TypeAlias = Neuron | Indices | None  # a line, a conflict or neither


@dataclass(frozen=True, repr=False)
class Separability:
    """The answer of `separability`. It prints as a sentence.

    Attributes
    ----------
    separable : bool or None
        None if the time ran out, or rounding leaves the question open.
    neuron : Neuron or None
        If separable, a neuron that gives 1 for the high class and 0 for the low, with no tie.
    margin : float or None
        If separable, the distance from that neuron's boundary to the nearest record. Another
        line may have a wider margin.
    mistake_bound : int or None
        If separable, Novikoff's (R/γ)² for that neuron, with the bias, if any, as a weight on
        an input of 1. A step or sign perceptron that starts at zero makes no more updates.
    conflict : tuple of int or None
        If not separable, at most d + 2 rows (counted from 0) that no line can separate;
        through the origin, at most d + 1.
    """  # noqa: RUF002

    separable: bool | None
    neuron: Neuron | None = None
    margin: float | None = None
    mistake_bound: int | None = None
    conflict: tuple[int, ...] | None = None
    _sentence: str = ""

    def __repr__(self) -> str:
        return self._sentence

    def __bool__(self) -> bool:
        if self.separable is None:
            raise ValueError(f"{self} Test `.separable`, which is None.")
        return self.separable


def separability(
    X: Data, y: Data, *, fit_bias: bool = True, time_limit: float = 60
) -> Separability:
    """Tell whether a line, plane or hyperplane separates two classes, with verified evidence.

    Needs the `separability` extra.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n, d)
        The records.
    y : array-like of shape (n,)
        Their labels, of two kinds.
    fit_bias : bool
        False asks for a line through the origin, as `Perceptron(fit_bias=False)` does.
    time_limit : float
        Seconds, or `math.inf`. When they run out, the answer's `separable` is None.

    Examples
    --------
    >>> separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).conflict
    (0, 1, 2, 3)
    """
    fit_bias = options.flag("fit_bias", fit_bias)
    is_endless = isinstance(time_limit, float) and time_limit == math.inf
    seconds = math.inf if is_endless else options.number("time_limit", time_limit, above=0)
    clock, features = Clock(seconds), read_table(X)
    labels = read_labels(y, features.shape)
    require_two(labels.classes)
    features.check_finite()
    sides = np.where(labels.codes == 1, 1.0, -1.0)
    shape = {1: "threshold", 2: "line", 3: "plane"}.get(features.shape[1], "hyperplane")
    if not fit_bias:
        shape += " at the origin" if features.shape[1] == 1 else " through the origin"
    with np.errstate(all="ignore"):
        if len(labels.classes) == 1:
            sides[:] = -1 if labels.classes.item() in (0, -1) else 1
            if fit_bias:
                return _one_class(features, sides[0])
        try:
            found = _evidence(features, sides, fit_bias, clock)
        except OutOfTimeError:
            sentence = (
                f"Undecided: the time limit of {number(seconds)} s ran out before a separating "
                f"{shape} was found or ruled out. Give a longer time_limit."
            )
            return Separability(None, _sentence=sentence)
        if isinstance(found, Neuron):
            return _separable(features, sides, found, shape, fit_bias, clock)
    if found is not None:
        return _not_separable(found, shape, fit_bias)
    sentence = (
        f"Undecided: no separating {shape} was found, but rounding hides whether one exists. "
        "Either the classes nearly touch, or some columns are worked out from others: "
        "try without those."
    )
    return Separability(None, _sentence=sentence)


def _evidence(features: Features, sides: Floats, fit_bias: bool, clock: Clock) -> Evidence:
    neuron = by_the_rule(features, sides, fit_bias, min(clock.require() / 3, _LONGEST_TRAINING))
    if neuron and _leads(features, sides, neuron.weights, neuron.bias).min() > 0:
        return neuron
    if fit_bias:
        return _solve(features, sides, clock)
    # Some w has side * w·x > 0 for every x exactly if a line parts all side * x from the origin.
    found = _solve(_signed_with_origin(features, sides), np.append(np.abs(sides), -1), clock)
    if isinstance(found, Neuron):
        return Neuron(found.weights)
    return None if found is None else found[found < len(sides)]


def _signed_with_origin(features: Features, sides: Floats) -> Features:
    block, (n_rows, width) = features.take(range(len(sides))), features.shape
    if not features.is_sparse:
        return Features(np.vstack([block * sides[:, np.newaxis], np.zeros(width)]))
    cells, starts = block.data * sides[block.row_indices()], np.pad(block.indptr, (0, 1), "edge")
    return Features(Sparse(cells, block.indices, starts, (n_rows + 1, width)))


def _solve(features: Features, sides: Floats, clock: Clock) -> Evidence:
    """Solve for a few rows, add those that the answer gets wrong, and solve again."""
    batch = 10 * min(features.cells_per_row, 50) + 200
    spread = np.linspace(0, len(sides) - 1, min(batch, len(sides))).astype(np.intp)
    rows = focus = np.union1d(spread, [sides.argmin(), sides.argmax()])
    zooms = 0
    while zooms < _ZOOMS and (proposal := propose(features, sides, rows, focus, clock)):
        leads = _leads(features, sides, proposal.weights, proposal.bias)
        if proposal.room > 1e-9 or leads[rows].min() > 0:
            nearest = np.argsort(leads)[:batch]
            missed = np.setdiff1d(nearest[leads[nearest] <= max(proposal.room / 2, 0)], rows)
            if len(missed):
                rows = np.union1d(rows, missed)
                focus = focus if zooms else rows
                continue
            if leads.min() > 0:
                return Neuron(proposal.weights, proposal.bias)
        conflict = _conflict(features, sides, proposal.tightest, clock)
        if conflict is None and not zooms:
            conflict = _tangled_conflict(features, sides, rows, clock)
        if conflict is not None:
            return conflict
        focus, zooms = proposal.tightest, zooms + 1
    return None


def _leads(features: Features, sides: Floats, weights: Floats, bias: float) -> Floats:
    """Give each z, positive where it is right. The signs are exact."""
    if not (np.isfinite(weights).all() and math.isfinite(bias)):
        return np.zeros(len(sides))
    return sides * Neuron(weights, bias)._net_inputs(features)


def _one_class(features: Features, side: float) -> Separability:
    neuron = Neuron(np.zeros(features.shape[1]), side)
    sentence = "Separable: all records are of one class, so the bias alone gets them right."
    return Separability(True, neuron, math.inf, _bound(features, neuron, 1.0, True), None, sentence)


def _separable(
    features: Features, sides: Floats, found: Neuron, shape: str, fit_bias: bool, clock: Clock
) -> Separability:
    weights, bias = found.weights, found.bias
    lead, unit = _leads(features, sides, weights, bias).min(), np.abs(weights).max()
    # Prefer numbers that a student can check by hand, if they do nearly as well.
    for digits in range(1, 14):
        if len(weights) > _MOST_TIDIED or clock.left() <= 0:
            break
        short = np.array([float(f"{v / unit:.{digits}g}") for v in [*weights, bias]])
        short_lead = _leads(features, sides, short[:-1], short[-1]).min()
        if short_lead >= 0.9 * lead / unit and short_lead > 0:
            weights, bias, lead = short[:-1], short[-1], short_lead
            break
    neuron = Neuron(weights, bias, feature_names=names_of(features.columns))
    equation = neuron.boundary if len(weights) <= 6 else "in `.neuron`"
    margin = float(lead / math.hypot(*weights.tolist()))
    bound = _bound(features, neuron, float(lead), fit_bias)
    aside = f" {equation}" if fit_bias else f", {equation},"
    learner = "starts at zero" if fit_bias else "starts at zero and has no bias"
    sentence = (
        f"Separable: the {shape}{aside} puts every record on its own side, at a distance of "
        f"{number(margin)} or more, so a perceptron that {learner} needs at most "
        f"{counted(bound, 'update') if bound < 10**12 else f'{Decimal(bound):.2e} updates'}."
    )
    return Separability(True, neuron, margin, bound, None, sentence)


def _bound(features: Features, neuron: Neuron, lead: float, fit_bias: bool) -> int:
    """(R/γ)², in decimals, whose range has room for it."""  # noqa: RUF002
    longest = 0.0
    for _, block, _ in features.blocks():
        block = block.to_scipy() if features.is_sparse else block
        peak = float(abs(block).max()) or 1.0
        squares = ((block / peak) ** 2).sum(axis=1)
        longest = max(longest, min(peak * math.sqrt(squares.max()), sys.float_info.max))
    length = Decimal(math.hypot(neuron.bias, *neuron.weights.tolist()))
    radius_squared = Decimal(longest) ** 2 + fit_bias
    bound = radius_squared * (length / Decimal(min(lead, sys.float_info.max))) ** 2
    return int((bound * Decimal("0.999999999999")).to_integral_value(ROUND_CEILING))


def _conflict(features: Features, sides: Floats, rows: Indices, clock: Clock) -> Indices | None:
    if len(rows) < 2:
        return None
    proven = proven_conflict(_dense(features, rows, clock), sides[rows], clock)
    return None if proven is None else rows[proven]


def _tangled_conflict(
    features: Features, sides: Floats, rows: Indices, clock: Clock
) -> Indices | None:
    """Ask again with the rounding noise of derived columns in view, which the solver overlooks."""
    if features.is_sparse and len(rows) * features.shape[1] > _MOST_DENSE_CELLS:
        return None
    block, every = untangled(_dense(features, rows, clock), clock), np.arange(len(rows))
    proposal = propose(Features(block), sides[rows], every, every, clock) if block.size else None
    return _conflict(features, sides, rows[proposal.tightest], clock) if proposal else None


def _dense(features: Features, rows: Indices, clock: Clock) -> Floats:
    block = rows_of(features, rows)
    if features.is_sparse:
        used = np.unique(block.indices)
        clock.require(1e-7 * len(rows) * len(used))
        block = block[:, used].toarray()
    return np.asarray(block)


def _not_separable(rows: Indices, shape: str, fit_bias: bool) -> Separability:
    *others, last = conflict = tuple(rows.tolist())
    placed = f"rows {', '.join(map(str, others))} and {last} (counted from 0) on their own sides"
    if len(conflict) > 12:
        placed = f"the {len(conflict)} rows in `.conflict` on their own sides"
    elif not others:
        placed = f"row {last} (counted from 0), which is all zeros, on either side"
    # Without a bias, records can be stuck on the line, where the tie rule may still suit them.
    outcome = "right" if fit_bias else "right without a tie"
    sentence = (
        f"Not separable: no {shape} puts {placed}, "
        f"so no number of epochs will get every record {outcome}."
    )
    return Separability(False, conflict=conflict, _sentence=sentence)
