"""What the steps of one call have in common."""

from dataclasses import dataclass

from .._activations import ACTIVATIONS, ActivationFacts
from .._scaling.snapshot import Keys, Measurement, Scaling, Zero
from .._text import one_line
from .._types import Activation, AtZero, Label
from ..rule import RULES, Rule, RuleName

Numbers = tuple[float, ...]


# Pickles hold these fields by name. A new field needs a default for older ones.
@dataclass(frozen=True, kw_only=True)
class StepContext:
    """The neuron, its rule, and the notation."""

    activation: Activation
    at_zero: AtZero
    fit_bias: bool
    classes: tuple[Label, ...]
    names: tuple[str, ...] | None = None  # of the features
    standardized: tuple[Numbers, Numbers] | None = None  # each feature's mean and scale
    measurements: tuple[Measurement, ...] = ()  # these four are the fields of `Keys`
    zeros: tuple[Zero, ...] = ()
    waiting: tuple[str, ...] = ()
    untrained: tuple[str, ...] = ()
    rule_name: RuleName = "delta"
    exact: bool = True  # the rule keeps short decimals short
    multiclass: bool = False
    rate: float | None = 0.0  # before any decay; None where the neuron sets its own
    decay: float = 0.0
    distance_grows: bool = False  # D of self-tuning, which up to release 0.3 was always 2
    rescales: bool = False  # the statistics have just moved, and the weights in user's units too
    records: tuple[Numbers, ...] = ()  # all of X, where an epoch does not visit it all
    signed: bool = False  # `Trace.signed` was called
    # The arguments of `Trace.styled`.
    titles: tuple[tuple[str, str | None], ...] = ()
    first_row: int = 0
    weights: tuple[str, ...] = ("after",)
    threshold: bool = False

    @property
    def rule(self) -> Rule:
        return RULES[self.rule_name]

    @property
    def activation_facts(self) -> ActivationFacts:
        return ACTIVATIONS[self.activation]

    @property
    def smooth(self) -> bool:
        return self.activation_facts.is_smooth

    @property
    def tunes(self) -> bool:
        """Whether the neuron sets its own rate."""
        return self.rate is None

    @property
    def has_fixed_rate(self) -> bool:
        return not self.tunes and not self.decay

    @property
    def tie_is_mistake(self) -> bool:
        return self.at_zero == "mistake"

    @property
    def is_signed(self) -> bool:
        """Whether it is written with y = ±1, as a rule that takes no notice of errors always is."""
        return self.signed or self.rule.always_updates

    @property
    def tags(self) -> list[str]:
        """What follows z or a weight's name, for each neuron."""
        return [f"[{label}]" for label in self.classes] if self.multiclass else [""]

    @property
    def bias_name(self) -> str:
        return "θ" if self.threshold else "bias"

    def shown_bias(self, bias: float) -> float:
        """Give a bias or its change as the course writes it. The same call turns it back."""
        return 0 - bias if self.threshold else bias  # -bias would give -0.0

    @property
    def keys(self) -> Keys:
        return Keys(self.measurements, self.zeros, self.waiting, self.untrained)

    def scaling(self, n_features: int) -> Scaling:
        """Without `standardize`, it is one that changes nothing."""
        means, scales = self.standardized or ((0.0,) * n_features, (1.0,) * n_features)
        return Scaling(means, scales, self.names, self.keys)

    def title(self, name: str) -> str:
        """Give the course's word for a column."""
        return dict(self.titles).get(name) or name

    def in_own_words(self, phrase: str) -> str:
        """Put the course's word for z into a phrase that holds none of a user's text."""
        return " ".join(
            one_line(self.title("z")) if word == "z" else word for word in phrase.split()
        )

    def other_output(self, output: float) -> float:
        """Give the one of a step neuron's two outputs that is not this one."""
        return self.activation_facts.low_target if output == 1 else 1
