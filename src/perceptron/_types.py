"""Names for the types that the modules share."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Array: TypeAlias = NDArray[Any]

# Lists, arrays, data frames and sparse matrices have no common type.
Data: TypeAlias = Any
# A two-dimensional float64 array, or a SciPy CSR array.
Block: TypeAlias = Any

Activation: TypeAlias = Literal["step", "sign", "sigmoid", "linear"]
AtZero: TypeAlias = Literal["negative", "positive", "mistake"]
Keep: TypeAlias = Literal["last", "best", "average"]
EngineName: TypeAlias = Literal["auto", "numpy", "numba"]
StopReason: TypeAlias = Literal["converged", "cycle", "max_epochs"]
