"""One or more neurons, as plain arrays that compiled code can take.

Every field of `Weights`, `Constants` and `History` that training can change is named in
`BY_FEATURE` or in `NUMBERS`. Copies, backups, new classes and files all go by those two lists, and
no layer can be built while a field is missing from them.
"""

import enum
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from .._errors import require_finite_weights
from .._types import ALL, Floats, Indices, Selection
from .record import take_columns
from .views import view_of
from .weights import Weights

# In Fortran's order, a feature's weights lie side by side. In C's, a neuron's do.
Order = Literal["C", "F"]

_FAR_FROM_OVERFLOW = 1e150


class Constants(NamedTuple):
    """What stays the same through a run, for each neuron."""

    label: Floats  # the index of the class that it fires for
    margin: Floats
    low_weight: Floats  # the weight of the low class under class_weight="balanced", or 1
    high_weight: Floats  # that of the high class


class History(NamedTuple):
    """What the visits add up, for each neuron."""

    updates: Floats
    mistakes: Floats  # in this epoch, or in the stream
    loss: Floats  # likewise
    total_weight: Floats  # of the stream's records
    squared_gradients: Floats  # G, from which a self-tuning neuron sets its rate
    low_count: Floats  # of each side's records, for the prior; 0 where the bias does not follow it
    high_count: Floats


class Sharing(enum.Enum):
    """Which neurons of a `MultiClass` hold a number. That decides what a new class gets."""

    PER_NEURON = "each has its own, and a new class gets the start"
    SHARED = "one value serves all, and a new class gets it too"
    FIRST_ONLY = "the first keeps it for the whole layer"


class Number(NamedTuple):
    sharing: Sharing
    start: float = 0.0


# The fields that have a row for each neuron and a column for each feature.
BY_FEATURE = ("w", "average_offset")

# The fields that have one number for each neuron. `Weights` and the two classes above explain them.
NUMBERS = {
    "bias": Number(Sharing.PER_NEURON),
    "bias_offset": Number(Sharing.PER_NEURON),
    "scale": Number(Sharing.SHARED, start=1.0),
    "scale_sum": Number(Sharing.SHARED),
    "time": Number(Sharing.SHARED),
    "average_start": Number(Sharing.SHARED),
    "norm_bound": Number(Sharing.SHARED),
    "squared_length": Number(Sharing.PER_NEURON),
    "grid": Number(Sharing.SHARED),
    "z_grid": Number(Sharing.SHARED),
    "label": Number(Sharing.PER_NEURON),
    "margin": Number(Sharing.SHARED),
    "low_weight": Number(Sharing.PER_NEURON, start=1.0),
    "high_weight": Number(Sharing.PER_NEURON, start=1.0),
    "updates": Number(Sharing.FIRST_ONLY),
    "mistakes": Number(Sharing.FIRST_ONLY),
    "loss": Number(Sharing.FIRST_ONLY),
    "total_weight": Number(Sharing.FIRST_ONLY),
    "squared_gradients": Number(Sharing.FIRST_ONLY),
    "low_count": Number(Sharing.PER_NEURON),
    "high_count": Number(Sharing.PER_NEURON),
}


class Layer(NamedTuple):
    """A row of neurons. Between calls, its weights are in Fortran's order."""

    weights: Weights
    constants: Constants
    history: History
    numbers: Floats  # the fields of `NUMBERS` are rows of this one array, which is quick to copy
    active: Indices  # the neurons that are still learning
    multiclass: bool  # they learn as one

    @classmethod
    def blank(cls, n_classes: int, n_features: int, multiclass: bool) -> "Layer":
        """Two classes need only one neuron, which fires for the second, except in `MultiClass`."""
        labels = [1] if n_classes == 2 and not multiclass else list(range(n_classes))
        w = np.zeros((len(labels), n_features), order="F")
        numbers = np.empty((len(NUMBERS), len(labels)))
        for row, number in zip(numbers, NUMBERS.values()):
            row[:] = number.start
        layer = _assembled({"w": w}, numbers, shrinks=False, multiclass=multiclass)
        layer.constants.label[:] = labels
        return layer

    @property
    def n_neurons(self) -> int:
        return len(self.weights.w)

    @property
    def width(self) -> int:
        """How many columns of weights there are."""
        return int(self.weights.w.shape[1])

    @property
    def submodels(self) -> range:
        """A submodel is what learns by itself: each neuron, or a whole `MultiClass`."""
        return range(1 if self.multiclass else self.n_neurons)

    def by_feature(self) -> dict[str, Floats]:
        """Give the arrays in use that have a column for each feature, by their names."""
        arrays: dict[str, Floats] = {name: getattr(self.weights, name) for name in BY_FEATURE}
        return {name: array for name, array in arrays.items() if len(array)}

    def named_numbers(self) -> dict[str, Floats]:
        return dict(zip(NUMBERS, self.numbers))

    def submodel(self, n: int) -> "Layer":
        """Give submodel n as a layer that shares this one's arrays."""
        if len(self.submodels) == 1:
            return self
        return self.neuron(n)

    def neuron(self, n: int) -> "Layer":
        """Give neuron n as a layer that shares this one's arrays."""
        row = slice(n, n + 1)
        arrays = {name: array[row] for name, array in self.by_feature().items()}
        return _assembled(arrays, self.numbers[:, row], self.weights.shrinks, multiclass=False)

    def with_arrays(self, arrays: Mapping[str, Floats]) -> "Layer":
        """Give a layer with these arrays of `BY_FEATURE`, and a copy of the numbers."""
        layer = _assembled(arrays, self.numbers.copy(), self.weights.shrinks, self.multiclass)
        return layer._replace(active=self.active)

    def with_own_numbers(self) -> "Layer":
        """Give a layer that shares the weights, but whose numbers can be changed freely."""
        return self.with_arrays(self.by_feature())

    def copy(self, columns: Selection = ALL, order: Order = "F") -> "Layer":
        """Copy all the weights, or only those of some features."""
        return self._mapped(lambda array: np.array(take_columns(array, columns), order=order))

    def narrowed(self, width: int) -> "Layer":
        """Give a layer that shares this one's first columns, and all its numbers."""
        arrays = {name: array[:, :width] for name, array in self.by_feature().items()}
        return _assembled(arrays, self.numbers, self.weights.shrinks, self.multiclass)

    def arranged(self, order: Order) -> "Layer":
        """Give the layer in an order of memory. The weights are copied only if they must be."""
        return self._mapped(lambda array: np.asarray(array, order=order))

    def widened(self, columns: Selection, width: int) -> "Layer":
        """Give a wider layer, with this one's weights in some columns and zeros in the others."""
        return self._mapped(lambda array: widened(array, columns, width))

    def with_class(self, index: int) -> "Layer":
        """Insert a neuron whose weights are zero, and have been so at every visit."""
        arrays = {
            name: np.asfortranarray(np.insert(array, index, 0, axis=0))
            for name, array in self.by_feature().items()
        }
        numbers = np.insert(self.numbers, index, 0, axis=1)
        for number, old, new in zip(NUMBERS.values(), self.numbers, numbers):
            if number.sharing is Sharing.PER_NEURON:
                new[index] = number.start
            elif number.sharing is Sharing.SHARED:
                new[:] = old.max()  # only `norm_bound` can differ, and its largest holds for all
            else:
                new[:] = number.start
                new[0] = old[0]
        layer = _assembled(arrays, numbers, self.weights.shrinks, multiclass=True)
        layer.constants.label[:] = np.arange(layer.n_neurons)
        return layer

    def with_average(self, wanted: bool) -> "Layer":
        """Give the same weights with the average going on, started afresh or dropped."""
        if wanted == self.weights.averages:
            return self
        arrays = self.by_feature()
        if wanted:
            arrays["average_offset"] = np.zeros(self.weights.w.shape, order="F")
        else:
            del arrays["average_offset"]
        layer = self.with_arrays(arrays)
        layer.weights.start_average()
        return layer

    def with_average_paused(self) -> "Layer":
        """Give a layer that shares all of this one's state, but adds nothing to the average."""
        return self._replace(weights=self.weights._replace(averages=False))

    def with_mean_as_weights(self) -> "Layer":
        """Give a self-tuning layer that goes on from the average, and keeps none of its own."""
        mean = self.weights.kept()
        layer = self.with_average(False).with_arrays({"w": mean.weights})
        layer.weights.bias[:] = mean.biases
        layer.weights.scale[:] = 1
        layer.weights.update_norm_bound()
        layer.weights.measure_length()
        return layer

    def with_l2_scale(self, wanted: bool) -> "Layer":
        """Give the same weights, stored for a run with `l2` or for one without."""
        old = self.weights
        if wanted == old.shrinks:
            return self
        arrays = self.by_feature()
        if old.shrinks:  # multiply the scale into the weights
            last = old.last().weights
            arrays["w"] = np.asfortranarray(last)
            if old.averages:
                offset = (last - old.kept().weights) * old.visits
                arrays["average_offset"] = np.asfortranarray(offset)
        layer = _assembled(arrays, self.numbers.copy(), wanted, self.multiclass)
        layer.weights.scale[:] = 1
        layer.weights.scale_sum[:] = old.visits  # as if the scale had been 1 at each
        layer.weights.grid[:] = 0
        layer.weights.update_norm_bound()
        return layer

    def view(self) -> "Layer":
        """Give the same layer in the form that Python reads fastest, for one thread."""
        return view_of(self._replace(weights=self.weights.with_own_buffers()))

    def check_finite(self, columns: Selection = ALL) -> None:
        """Refuse to go on once training has overflowed. Only `columns` can have changed."""
        weights, gradients = self.weights, self.history.squared_gradients
        if is_far_from_overflow(self):
            return
        for array in self.by_feature().values():
            require_finite_weights(take_columns(array, columns))
        require_finite_weights(weights.bias, weights.bias_offset, gradients)

    def _mapped(self, change: Callable[[Floats], Floats]) -> "Layer":
        return self.with_arrays({name: change(array) for name, array in self.by_feature().items()})


def is_far_from_overflow(layer: Layer) -> bool:
    """Tell that all is finite, with no look at the weights. It takes a layer or its view."""
    norm_bounds, gradients = layer.weights.norm_bound, layer.history.squared_gradients
    size: float = sum(norm_bounds.tolist()) + sum(gradients.tolist())
    return size < _FAR_FROM_OVERFLOW


def widened(array: Floats, columns: Selection, width: int) -> Floats:
    """Give a wider array, with this one in some columns and zeros in the others."""
    result = np.zeros((len(array), width), order="F")
    result[:, columns] = array
    return result


def _assembled(
    arrays: Mapping[str, Floats], numbers: Floats, shrinks: bool, multiclass: bool
) -> Layer:
    """Make a layer whose fields are the arrays of `BY_FEATURE`, and the rows of `numbers`."""
    n_neurons = len(arrays["w"])
    fields = {name: arrays.get(name, np.empty((0, 0))) for name in BY_FEATURE}
    fields |= dict(zip(NUMBERS, numbers))
    constants = Constants(**{name: fields.pop(name) for name in Constants._fields})
    history = History(**{name: fields.pop(name) for name in History._fields})
    weights = Weights(
        averages="average_offset" in arrays,
        shrinks=shrinks,
        z=np.empty(n_neurons),
        p=np.empty(n_neurons),
        **fields,
    )
    return Layer(weights, constants, history, numbers, np.arange(n_neurons), multiclass)
