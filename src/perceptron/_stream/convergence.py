"""Whether a stream stands as converged, which `stop_reason_` reports."""

from collections.abc import Callable

from .._core.options import VisitOptions
from .._model.model import Model, RunLog
from .._types import Bools, StopReason


def logs_after_call(
    options: VisitOptions,
    model: Model,
    earlier_updates: list[float],
    n_records: int,
    is_first: bool = False,
    fits: Callable[[], Bools] | None = None,
) -> tuple[RunLog, ...]:
    """Give each submodel's log with its stop reason, after a call that visited so many records.

    `fits` tells which submodels now classify all of those records correctly.
    """
    updates = model.layer.history.updates
    was_updated = [updates[n] != earlier_updates[n] for n in model.layer.submodels]
    # Only a chunk of several records can show convergence: the first, or one with no update.
    is_candidate = [is_first or not updated for updated in was_updated]
    can_show_convergence = n_records > 1 and any(is_candidate) and not options.goes_by_loss
    is_all_right = fits() if fits and can_show_convergence else None
    # With these, even a record that is right changes the line.
    always_moves = model.layer.weights.averages or model.scaler or not options.passive

    logs = []
    for n, log in enumerate(model.logs):
        reason: StopReason
        if is_all_right is not None:
            reason = "converged" if is_candidate[n] and is_all_right[n] else "max_epochs"
        elif was_updated[n] or (always_moves and n_records > 0):
            reason = "max_epochs"
        else:
            reason = log.stop_reason
        logs.append(log._replace(stop_reason=reason))
    return tuple(logs)
