"""Names for the types that the modules share."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Array: TypeAlias = NDArray[Any]

# Lists, arrays, data frames and sparse matrices have no common type.
Data: TypeAlias = Any
# A class as the user names it: a number, a boolean, text, a date or anything else that sorts.
Label: TypeAlias = Any
# A number for one record, and an array for many. A union would make every caller narrow it.
NumberOrArray: TypeAlias = Any
Selection: TypeAlias = slice | Indices
ALL = slice(None)
# One row of a table: its values, and which weights they meet (all of them, unless it is sparse).
Row: TypeAlias = tuple[Floats, Selection]

Activation: TypeAlias = Literal["step", "sign", "sigmoid", "linear"]
ActivationOrFunction: TypeAlias = Activation | Callable[..., Any]
AtZero: TypeAlias = Literal["negative", "positive", "mistake"]
Mode: TypeAlias = Literal["online", "batch", "random_mistake"]
Keep: TypeAlias = Literal["auto", "last", "best", "average"]
EngineName: TypeAlias = Literal["auto", "numpy", "numba"]
StopReason: TypeAlias = Literal["max_epochs", "converged", "cycle", "stalled"]
