"""Read what earlier releases stored, by a chain of steps from each format version to the next.

A step works on plain data, and uses nothing that trains a model. So it never changes again.

A stored model also keeps the rules that it read text by. Those are in `text_of_version_4` and
`text_of_version_5`, which never change either.
"""

from ..fields import Document
from . import from_version_1, from_version_2, from_version_3, from_version_4, from_version_5

_STEPS = {
    1: from_version_1.migrated,
    2: from_version_2.migrated,
    3: from_version_3.migrated,
    4: from_version_4.migrated,
    5: from_version_5.migrated,
}
VERSION = max(_STEPS) + 1

# For a parameter that a file or a pickle lacks: the value that gives the behaviour of 0.1.0.
DEFAULTS = {
    "learning_rate": 0.1,
    "max_epochs": "auto",
    "stop_early": True,
    "tol": 1e-4,
    "activation": "step",
    "at_zero": "negative",
    "initial_weights": None,
    "initial_bias": 0.0,
    "fit_bias": True,
    "margin": 0.0,
    "keep": "last",
    "shuffle": False,
    "random_state": 0,
    "standardize": False,
    "class_weight": None,
    "trace": False,
    "progress": False,
    "engine": "auto",
    "rule": "delta",
    "mode": "online",
    "rate_decay": 0.0,
    "l2": 0.0,
    "open_vocabulary": False,
}


def migrated(document: Document, version: int) -> Document:
    """Give a document of some version as one of the present version."""
    for each in range(version, VERSION):
        document = _STEPS[each](document)
    return document
