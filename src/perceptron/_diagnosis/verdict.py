"""What `fit` reports of a run. It speaks of the weights that the user gets."""

from dataclasses import replace

from .._fit.loop import Fit
from .._fit.stopping import are_solved
from .._model.model import Model
from .._types import StopReason
from .probe import Assessment
from .warning import diagnose


def judged(fit: Fit) -> tuple[Model, str | None]:
    """Give the model with its stop reasons, and a warning if one is due."""
    evaluator = fit.evaluator
    found = Assessment(evaluator.settings, fit.narrow_model, evaluator.data, fit.search)
    reasons = _stop_reasons(fit, found)
    logs = tuple(log._replace(stop_reason=reason) for log, reason in zip(fit.model.logs, reasons))
    model = replace(fit.model, logs=logs)
    return model, diagnose(evaluator, fit.runs, model, found, fit.used_columns)


def _stop_reasons(fit: Fit, found: Assessment) -> list[StopReason]:
    """Decide each submodel's stop reason, from how its epochs ended and from its final weights."""
    evaluator, runs = fit.evaluator, fit.runs
    options = evaluator.settings.visit_options
    if not options.smooth:
        solved = are_solved(evaluator, fit.narrow_model.layer, runs)
        return [run.reason_if(is_solved) for run, is_solved in zip(runs, solved)]

    # Let "converged" stand only for weights with little left to gain.
    reasons: list[StopReason] = []
    for n, run in enumerate(runs):
        if fit.search and fit.search.has_settled:  # a lower training loss would only overfit
            reasons.append("converged")
        elif run.ending == "converged":
            reasons.append("stalled" if found.rescaling(n) else "converged")
        elif options.tunes:  # which is not expected to settle within its budget
            reasons.append("max_epochs" if found.rescaling(n) else "converged")
        else:
            reasons.append(run.ending)
    if set(reasons) == {"converged"} and found.better_accuracy:
        return ["stalled"] * len(runs)
    return reasons
