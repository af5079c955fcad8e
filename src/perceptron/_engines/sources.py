"""A digest of the code that Numba compiles, whose cache watches only the kernel's own file."""

import hashlib
from types import ModuleType

from .. import _layer, _old_rule
from .._exact import bounds, grids, products, ties


def digest_of(*modules: ModuleType) -> str:
    files = (module.__loader__.get_data(module.__file__) for module in modules)  # type: ignore[union-attr]
    return hashlib.sha256(b"".join(files)).hexdigest()[:12]


# Taken with the package's import, since a file edited later is not the code that runs.
RULE_DIGEST = digest_of(_old_rule, _layer, bounds, grids, products, ties)
