"""Pencil-and-paper arithmetic on floats.

In float64, 0.1 + 0.2 - 0.3 is not zero, so a plain loop gets ties wrong. Two things mend that:

- After an update by short decimals, `snap` puts each weight back on the float nearest its decimal.
- A z that is within `error_bound` of a tie is worked out again: by `settle_tie` in training, and
  by a `Scorer` in prediction.
"""

from .grids import (
    WEIGHT_DIGITS,
    exact_mean,
    exact_total,
    grid_of,
    grid_of_list,
    grid_of_number,
    grid_of_product,
    grid_of_sum,
    grid_of_table,
    snap,
    snap_number,
)
from .scores import Scorer
from .ties import EPSILON, error_bound, exact_gap, is_sharp, settle_tie
