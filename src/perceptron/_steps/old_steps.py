"""Steps as earlier releases pickled them. Up to 0.3.0, fields went by orders that never change."""

from typing import NamedTuple

from .._types import Activation, AtZero, Data

# A step's fields by name. They come from a user's pickle, so nothing is known of their types.
State = dict[str, Data]

# Release 0.1.0 pickled a step as a list of these.
_FIRST_FIELDS = (
    "epoch",
    "row",
    "x",
    "target",
    "z",
    "output",
    "error",
    "weights",
    "bias",
    "rate",
    "_before",
    "_setting",
)
_RULE_OF_FORMULA = {
    "rate*error": "delta",
    "rate*y": "hebb",
    "rate*error*output*(1 - output)": "gradient",
    "y*min(rate, shortfall/q)": "passive_aggressive",
}


class Setting(NamedTuple):
    """Now `StepContext`. The fields with defaults came after 0.1.0."""

    activation: Activation
    at_zero: AtZero
    fit_bias: bool
    classes: tuple[Data, ...]
    names: tuple[str, ...] | None
    standardized: tuple[tuple[float, ...], tuple[float, ...]] | None
    formula: str = "rate*error"
    exact: bool = True
    multiclass: bool = False
    rate: float | None = 0.0
    decay: float = 0.0
    rescales: bool = False
    records: tuple[tuple[float, ...], ...] = ()
    signed: bool = False
    titles: tuple[tuple[str, str | None], ...] = ()
    first_row: int = 0
    weights: tuple[str, ...] = ("after",)


class Working(NamedTuple):
    """Now `StepWorking`."""

    multiple: float
    rate: float
    weight: float = 1.0
    margin: float = 0.0
    q: float = 0.0
    clock: float = 0.0
    l2: float = 0.0
    batch_start: tuple[float, ...] | None = None
    rival: int = 0
    lead: float = 0.0
    if_wrong: float = 0.0


def with_damping(working: State) -> State:
    """Release 0.4.0 called that field of `StepWorking` "say"."""
    return {"damping" if name == "say" else name: value for name, value in working.items()}


def is_old(state: State | list[Data]) -> bool:
    return isinstance(state, list) or "_setting" in state


def upgraded(state: State | list[Data]) -> State:
    """Give an old step in the form that `as_plain` gives today's."""
    fields = _from_first_release(state) if isinstance(state, list) else dict(state)

    context = Setting(*fields.pop("_setting"))._asdict()
    context["rule_name"] = _RULE_OF_FORMULA[context.pop("formula")]

    working = Working(*fields.pop("_working"))._asdict()
    del working["if_wrong"]

    return {**fields, "_context": context, "_working": working}


def _from_first_release(values: list[Data]) -> State:
    """Release 0.1.0 kept no working, but it had only the delta rule."""
    fields = dict(zip(_FIRST_FIELDS, values, strict=True))
    y = 1 if fields["target"] == 1 else -1
    fields["_working"] = Working(
        multiple=fields["rate"] * fields["error"], rate=fields["rate"], lead=y * fields["z"]
    )
    return fields
