"""`separability`: the question, and the verified answer."""

import math
import sys
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

import numpy as np

from .._boundary import DecisionBoundary
from .._inputs.features import Features
from .._inputs.frames import names_of
from .._inputs.labels import read_labels, require_two
from .._inputs.tables import read_table
from .._neuron import Neuron
from .._text import counted, number
from .._types import Data, Floats, Indices
from .columns import untangled
from .proof import proven_conflict
from .search import Proposal, propose, rows_of

_ZOOMS = 4
_MOST_DENSE_CELLS = 10**7


@dataclass(frozen=True, repr=False)
class Separability:
    """The answer of `separability`. It prints as a sentence.

    Attributes
    ----------
    separable : bool or None
        None where rounding leaves the question open.
    neuron : Neuron or None
        If separable, a neuron that gives 1 for the high class and 0 for the low, with no tie.
    margin : float or None
        If separable, the distance from that neuron's boundary to the nearest record. Another
        line may have a wider margin.
    mistake_bound : int or None
        If separable, Novikoff's (R/γ)² for that neuron, with the bias counted as a weight on an
        input of 1. A step or sign perceptron that starts at zero makes no more updates.
    conflict : tuple of int or None
        If not separable, at most d + 2 rows (counted from 0) that no line can separate.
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


def separability(X: Data, y: Data) -> Separability:
    """Tell whether a line, plane or hyperplane separates two classes, with verified evidence.

    Needs the `separability` extra.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n, d)
        The records.
    y : array-like of shape (n,)
        Their labels, of two kinds.

    Examples
    --------
    >>> separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).conflict
    (0, 1, 2, 3)
    """
    features = read_table(X)
    labels = read_labels(y, features.shape)
    require_two(labels.classes)
    features.reach()
    with np.errstate(all="ignore"):
        if len(labels.classes) == 2:
            return _decide(features, np.where(labels.codes == 1, 1.0, -1.0))
        neuron = Neuron(np.zeros(features.shape[1]), -1 if labels.classes.item() in (0, -1) else 1)
        sentence = "Separable: all records are of one class, so the bias alone gets them right."
        return Separability(True, neuron, math.inf, _bound(features, neuron, 1.0), None, sentence)


def _decide(features: Features, sides: Floats) -> Separability:
    """Solve for a few rows, add those that the answer gets wrong, and solve again."""
    batch = 10 * min(features.cells_per_row, 50) + 200
    spread = np.linspace(0, len(sides) - 1, min(batch, len(sides))).astype(np.intp)
    rows = focus = np.union1d(spread, [sides.argmin(), sides.argmax()])
    zooms = 0
    while zooms < _ZOOMS and (proposal := propose(features, sides, rows, focus)):
        leads = _leads(features, sides, proposal.weights, proposal.bias)
        if proposal.room > 1e-9 or leads[rows].min() > 0:
            nearest = np.argsort(leads)[:batch]
            missed = np.setdiff1d(nearest[leads[nearest] <= max(proposal.room / 2, 0)], rows)
            if len(missed):
                rows = np.union1d(rows, missed)
                focus = focus if zooms else rows
                continue
            if leads.min() > 0:
                return _separable(features, sides, proposal, leads.min())
        if (conflict := _conflict(features, sides, proposal.tightest)) is not None:
            return _not_separable(features, conflict)
        if not zooms and (conflict := _tangled_conflict(features, sides, rows)) is not None:
            return _not_separable(features, conflict)
        focus, zooms = proposal.tightest, zooms + 1
    sentence = (
        f"Undecided: no separating {_shape(features)} was found, but rounding hides whether one "
        "exists. Either the classes nearly touch, or some columns are worked out from others: "
        "try without those."
    )
    return Separability(None, _sentence=sentence)


def _leads(features: Features, sides: Floats, weights: Floats, bias: float) -> Floats:
    """Give each z, positive where it is right. The signs are exact."""
    if not (np.isfinite(weights).all() and math.isfinite(bias)):
        return np.zeros(len(sides))
    return sides * Neuron(weights, bias)._net_inputs(features)


def _separable(features: Features, sides: Floats, found: Proposal, lead: float) -> Separability:
    neuron = Neuron(found.weights, found.bias)
    # Prefer numbers that a student can check by hand, if they do nearly as well.
    unit, equation = np.abs(found.weights).max(), "in `.neuron`"
    for digits in range(1, 14):  # up to here, numbers are printed in full
        *weights, bias = (float(f"{v / unit:.{digits}g}") for v in [*found.weights, found.bias])
        rounded_lead = _leads(features, sides, np.array(weights), bias).min()
        if rounded_lead >= 0.9 * lead / unit and rounded_lead > 0:
            neuron, lead = Neuron(weights, bias), rounded_lead
            if len(weights) <= 6:
                equation = str(DecisionBoundary(weights, bias, names_of(features.columns)))
            break
    margin = float(lead / math.hypot(*neuron.weights.tolist()))
    bound = _bound(features, neuron, float(lead))
    sentence = (
        f"Separable: the {_shape(features)} {equation} puts every record on its own side, at a "
        f"distance of {number(margin)} or more, so a perceptron that starts at zero needs at most "
        f"{counted(bound, 'update') if bound < 10**12 else f'{Decimal(bound):.2e} updates'}."
    )
    return Separability(True, neuron, margin, bound, None, sentence)


def _bound(features: Features, neuron: Neuron, lead: float) -> int:
    """(R/γ)², in decimals, whose range has room for it."""  # noqa: RUF002
    longest = 0.0
    for _, block, _ in features.blocks():
        block = block.to_scipy() if features.is_sparse else block
        peak = float(abs(block).max()) or 1.0
        squares = ((block / peak) ** 2).sum(axis=1)
        longest = max(longest, min(peak * math.sqrt(squares.max()), sys.float_info.max))
    length = Decimal(math.hypot(neuron.bias, *neuron.weights.tolist()))
    bound = (Decimal(longest) ** 2 + 1) * (length / Decimal(min(lead, sys.float_info.max))) ** 2
    return int((bound * Decimal("0.999999999999")).to_integral_value(ROUND_CEILING))


def _conflict(features: Features, sides: Floats, rows: Indices) -> Indices | None:
    if len(rows) < 2:
        return None
    proven = proven_conflict(_dense(features, rows), sides[rows])
    return None if proven is None else rows[proven]


def _tangled_conflict(features: Features, sides: Floats, rows: Indices) -> Indices | None:
    """Ask again with the rounding noise of derived columns in view, which the solver overlooks."""
    if features.is_sparse and len(rows) * features.shape[1] > _MOST_DENSE_CELLS:
        return None
    block, every = untangled(_dense(features, rows)), np.arange(len(rows))
    proposal = propose(Features(block), sides[rows], every, every) if block.size else None
    return _conflict(features, sides, rows[proposal.tightest]) if proposal else None


def _dense(features: Features, rows: Indices) -> Floats:
    block = rows_of(features, rows)
    dense: Floats = block[:, np.unique(block.indices)].toarray() if features.is_sparse else block
    return dense


def _not_separable(features: Features, rows: Indices) -> Separability:
    conflict = tuple(rows.tolist())
    listed = f"rows {', '.join(map(str, conflict[:-1]))} and {conflict[-1]} (counted from 0)"
    if len(conflict) > 12:
        listed = f"the {len(conflict)} rows in `.conflict`"
    sentence = (
        f"Not separable: no {_shape(features)} puts {listed} on their own sides, "
        "so no number of epochs will get every record right."
    )
    return Separability(False, conflict=conflict, _sentence=sentence)


def _shape(features: Features) -> str:
    return {1: "threshold", 2: "line", 3: "plane"}.get(features.shape[1], "hyperplane")
