"""Version 2 has one layer for all the neurons, and stores a scaler."""

from ..._types import Data
from ..fields import Document, count, require

_GRIDS = [float(10**places) for places in range(23)]


def migrated(document: Document) -> Document:
    neurons = document["neurons"]
    kinds = {(each["activation"], not each["balance"], not each["average"]) for each in neurons}
    require(len(kinds) == 1, "the neurons are missing, or of different kinds")
    first = neurons[0]
    return document | {
        **{name: first[name] for name in ("activation", "at_zero", "streamed")},
        **dict.fromkeys(["competes", "shrinks", "open"], False),
        "averages": first["average"] is not None,
        "balanced": first["balance"] is not None,
        "scaler": None,
        "neurons": list(map(_migrated_neuron, neurons)),
    }


def _migrated_neuron(stored: Document) -> Document:
    average = stored["average"] or {"visits": 0, "lag": [], "bias_lag": 0}
    low_weight, high_weight = stored["balance"] or (1, 1)
    places, mistakes = stored["decimal_places"], list(stored["mistakes"])
    require(mistakes, "no mistakes list")
    stream_mistakes = mistakes.pop() if stored["streamed"] else 0
    return {
        **{name: stored[name] for name in ("weights", "bias", "updates", "stop_reason")},
        **dict.fromkeys(["average_start", "mass", "gradients", "stream_loss", "stream_weight"], 0),
        "scale": 1,
        "lag": average["lag"],
        "bias_lag": average["bias_lag"],
        "time": average["visits"],
        "grid": 0 if places is None else _GRIDS[count("decimal_places", places)],
        "low_weight": low_weight,
        "high_weight": high_weight,
        "stream_mistakes": stream_mistakes,
        "mistakes": mistakes,
        "losses": [None] * len(mistakes),
    }


def document_of_pickle(model: Data) -> Document:
    """Release 0.1.0 pickled its own objects. Give their model as a document of version 1."""
    classes, columns, results = model.arguments
    return {
        "classes": classes,
        "columns": columns and list(columns),
        "n_features": len(results[0].state.weights),
        "neurons": list(map(_pickled_neuron, results)),
    }


def _pickled_neuron(result: Data) -> Document:
    state, average = result.state, None
    if state.lag is not None:
        average = {"visits": state.visits, "lag": state.lag.tolist(), "bias_lag": state.bias_lag}
    return {
        **vars(result),
        "weights": state.weights.tolist(),
        "bias": state.bias,
        "decimal_places": state.places,
        "average": average,
        "balance": result.balance and list(result.balance),
        "updates": int(state.updates),
        "mistakes": list(map(int, result.mistakes)),
    }
