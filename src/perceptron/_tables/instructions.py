"""What a student must be told to fill in a worksheet. Formulas stand between dollar signs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .._scaling.statistics import WARM_UP
from .._scaling.zeros import FARTHEST_ZERO
from .._steps.arithmetic import bias_sign, formula_of, listed, tuned_rate_formula
from .._steps.context import Numbers, StepContext
from .._steps.step import Step
from .._text import number, rounded
from .layout import Column, Layout, spread
from .sentence import Sentence

_OUTPUTS = {"sigmoid": "1/(1 + exp(-z))", "linear": "z"}
_WEIGHTS = {
    "before": "before its step",
    "change": "as their changes in its step",
    "after": "after its step",
}
FRACTIONS = "Type only results, and a fraction as =1/2, since a spreadsheet takes 1/2 for a date."


def instructions(steps: Sequence[Step], layout: Layout) -> list[Sentence]:
    """Give the rate, the update rule, the tie rule and what to write, in the course's titles."""
    first = steps[0]
    templates = [*_rate(steps, layout), *_decision(first), *_update(steps, layout)]
    if first._context.standardized:
        templates += _standardizing(steps, layout)
    templates += [
        *_dropped(steps, layout),
        *_starts(steps, layout),
        *_tie(first),
        *_what_to_write(steps, layout),
    ]
    sentences = [Sentence.parse(template, layout.context.title) for template in templates]

    # These hold a user's names, and so no formula.
    plain = [*_waits(steps), *_zeros(steps), *_labels(steps, layout), *_legend(sentences, layout)]
    return sentences + [Sentence([line]) for line in plain]


def _rate(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    context, working = layout.context, steps[0]._working
    is_weighted = any(step._working.weight != 1 for step in steps)
    if context.rate is None:
        error, q = ("(weight*error)", "weight*q") if is_weighted else ("error", "q")
        formula = tuned_rate_formula(context, "G", "D", q)
        rate = f"${formula}$, after adding ${error}^2*q$ to $G$, from ${number(working.clock)}$"
    elif context.decay:
        rate = f"${number(context.rate)}/t^{number(context.decay)}$, where {_clock(steps)}"
    else:
        rate = f"${number(context.rate)}$"
    if is_weighted:
        weights = listed(step._working.weight for step in steps)
        rate += f". The lines have weights ${weights}$, which multiply their updates"
    name = "" if context.title("rate") == "rate" else " $rate$"
    yield f"Learning rate{name}: {rate}."
    if is_weighted and Column("rate") in layout.titles:
        yield "The column $rate$ has the learning rate times the line's weight."
    if context.tunes:
        yield from _distance(steps)


def _clock(steps: Sequence[Step]) -> str:
    clocks = [step._working.clock for step in steps]
    if all(later == earlier + 1 for earlier, later in pairwise(clocks)):
        return f"$t$ counts up from ${number(clocks[0])}$"
    return f"the lines have $t = {listed(clocks)}$"  # as in batches, or if steps are left out


def _distance(steps: Sequence[Step]) -> Iterator[str]:
    context = steps[-1]._context
    n_fixed = sum(not step._context.distance_grows for step in steps)
    if n_fixed == len(steps):
        yield "$D = 2$."
        return
    trained = f"weights and ${context.bias_name}$" if context.fit_bias else "weights"
    yield f"$D = max(2, |w|/2)$, where $|w|$ is the length of the rule's {trained} before the step."
    if n_fixed:  # an older release began this trace
        yield f"But $D = 2$ up to line {n_fixed}."


def _decision(step: Step) -> Iterator[str]:
    context, margin = step._context, step._working.margin
    relation = "<=" if context.tie_is_mistake else "<"
    below = f"{relation} {number(margin)}"
    z = f"$z = w*x {bias_sign(context)} {context.bias_name}$"
    if context.multiclass:
        yield f"Each class has its own {z}, and the highest is the $winner$."
        yield f"It is a mistake if the true class's lead over its best rival is ${below}$."
    elif context.is_signed:
        yield f"{z}. It is a mistake if $y*z {below}$."
    else:
        if context.smooth:
            yield f"{z}; $output = {_OUTPUTS[context.activation]}$."
        else:
            low = context.activation_facts.low_target
            yield f"{z}; $output = 1$ if $z > 0$, and ${low}$ if $z < 0$."
        yield "$error = target - output$."
        if margin:
            yield (
                f"With $y = +1$ or $-1$ for the class, the $output$ counts as wrong if "
                f"$y*z {below}$."
            )
            yield "Write it as it is, but then work out the $error$ from the wrong $output$."


def _update(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    context = steps[0]._context
    rule, formula = context.rule, formula_of(steps[0])
    if rule.always_updates:
        when = ", right or wrong"
    elif rule.uses("error") and "error" not in formula:  # the notation has no error to be 0
        when = " on a mistake"
    else:
        when = ""
    name = context.bias_name
    if context.fit_bias:
        bias = f"${name} = {name} {bias_sign(context)} {formula}$"
    else:
        bias = "$θ$ stays" if context.threshold else "the $bias$ stays"
    yield f"Update{when}: $w = w + {formula}*x$, and {bias}."
    if any(step._working.prior_change for step in steps):
        changes = listed(rounded(context.shown_bias(step._working.prior_change)) for step in steps)
        yield f"To follow the classes' shares, the lines also add ${changes}$ to the ${name}$."
    if context.multiclass:
        yield "That is for the true class. Its best rival changes by the same, the other way."
    if rule.uses("shortfall"):
        lead = "lead" if context.multiclass else "y*z"
        yield f"$shortfall = max(0, {number(steps[0]._working.margin)} - {lead})$."
    if rule.uses("q") or context.tunes:
        q = "x*x + 1" if context.fit_bias else "x*x"
        yield f"$q = 2*({q})$." if context.multiclass else f"$q = {q}$."
    is_batch = any(step._working.batch_start for step in layout.steps)
    l2 = max(step._working.l2 for step in steps)
    if l2:
        unit = "batch" if is_batch else "step"
        yield f"Each {unit} first scales $w$ by $1 - rate*{number(l2)}$."
    if is_batch:
        yield "$z$ comes from the weights that the batch began with."
        yield from _batches(steps, layout)


def _batches(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    yield "A batch is an epoch, and each line adds its update to those of the lines above."
    first = steps[0]._shown()
    if first._working.batch_start not in (None, first._before):
        start = _parameters(first, first._working.batch_start, layout)
        yield f"The first line's batch began with {_all_weights(layout.context)} ${start}$."


def _standardizing(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    context, last = layout.context, layout.steps[-1]
    means = [spread(step, tuple(step._scaling.means), last) for step in steps]
    scales = [spread(step, tuple(step._scaling.scales), last, missing=1.0) for step in steps]
    if _is_steady(steps):
        statistics = f"the means ${listed(means[0])}$ and the scales ${listed(scales[0])}$"
        yield f"The rule runs on $x$ standardised by {statistics}."
    else:
        yield "The rule runs on $x$ standardised by means and scales that move from line to line."
        yield f"The lines have the means ${', '.join(map(listed, means))}$."
        yield f"The lines have the scales ${', '.join(map(listed, scales))}$."
        starts = ", ".join(_parameters(step, step._shown()._before, layout) for step in steps)
        yield f"Restated for those, they start from {_all_weights(context)} ${starts}$."

    if context.threshold:
        centring = "add the result times its mean to $θ$"
    else:
        centring = "take the result times its mean from the $bias$"
    yield (
        "The table's weights are for $x$ as given: divide each of the rule's by its scale, and "
        f"{centring}."
    )
    if steps[-1]._context.measurements:
        yield (
            "For a key with a column has(key), take it from the weight of has(key) instead. "
            "Where has(key) is 0, the standardised key is 0."
        )


def _zeros(steps: Sequence[Step]) -> Iterator[str]:
    strengths: dict[str, list[float]] = {}
    for line, step in enumerate(steps):
        for _, name, strength in step._context.zeros:
            strengths.setdefault(name, [0.0] * len(steps))[line] = rounded(strength)
    if untrained := steps[-1]._context.untrained:
        yield f"The rule takes {', '.join(untrained)} as 0, since the key is always there."
    if not strengths:
        return
    yield (
        f"Where a column key=0 is 1, limit the standardised key to ±{number(FARTHEST_ZERO)}, and "
        "multiply it, has(key) and key=0 by the strength. The table's weight of key=0 is what the "
        "rule's three then add to z, less the table's weight of has(key)."
    )
    for name, values in strengths.items():
        if len(set(values)) == 1:
            yield f"The strength of {name} is {number(values[0])}."
        else:
            yield f"The lines have the strengths {listed(values)} for {name}."
    if any(hidden := [rounded(step._working.hidden_squares) for step in steps]):
        yield f"For the weights that a strength of 0 hides, add {listed(hidden)} to |w|^2."


def _is_steady(steps: Sequence[Step]) -> bool:
    """Tell whether the lines share their means and scales, or have none."""
    return len({(step._context.standardized, step._context.zeros) for step in steps}) == 1


def _dropped(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    """Give what the student needs of the columns that the course has dropped."""
    context, first, last = layout.context, steps[0], layout.steps[-1]
    shown_start = layout.start(first).keys() & layout.titles.keys()
    if len(shown_start) < len(last._after):
        start = _parameters(first, first._shown()._before, layout)
        yield f"Line 1 starts from {_all_weights(context)} ${start}$."
    if any(Column("x", j) not in layout.titles for j in range(len(last.x))):
        records = ", ".join(listed(spread(step, step.x, last)) for step in steps)
        yield f"The lines have $x = {records}$."
    has_target = any(Column(kind) in layout.titles for kind in ("label", "target", "y"))
    if not (has_target or context.multiclass):
        name = "y" if context.is_signed else "target"
        targets = listed(step._y if context.is_signed else step.target for step in steps)
        yield f"The lines have ${name} = {targets}$."


def _starts(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    """Give the weights of each line that does not go on from the line above, as in `trace[::2]`."""
    if not _is_steady(steps):  # then all of them have been listed
        return
    for line, (above, step) in enumerate(pairwise(steps), 2):
        if layout.spread(above, above._after) != layout.spread(step, step._before):
            start = _parameters(step, step._shown()._before, layout)
            gradients = f", and $G = {number(step._working.clock)}$" if layout.context.tunes else ""
            yield f"Line {line} starts from {_all_weights(layout.context)} ${start}${gradients}."


def _all_weights(context: StepContext) -> str:
    return f"the weights and ${context.bias_name}$"


def _parameters(step: Step, values: Numbers, layout: Layout) -> str:
    return listed(layout.as_shown("before", layout.spread(step, values)))


def _tie(step: Step) -> Iterator[str]:
    context = step._context
    low = context.activation_facts.low_target
    if context.smooth:
        yield "Ties need no rule, as the output is smooth."
    elif context.multiclass:
        yield "A tie goes to the class that sorts first."
    elif context.tie_is_mistake:
        yield "A tie, $z = 0$, counts as a mistake."
        if not context.is_signed:
            yield f"There, $output = {low}$ if $target = 1$, and $output = 1$ if $target = {low}$."
    else:
        yield f"A tie, $z = 0$, counts as {context.at_zero}."
        if context.is_signed and not step._working.margin:
            wrong_y = -1 if context.at_zero == "positive" else 1
            yield f"So it is a mistake if $y = {wrong_y}$."


def _what_to_write(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    if Column("update") in layout.titles:
        yield "Under $update$, write yes if the rule makes an update, and no if not."
    if Column("changed") in layout.titles:
        yield "Under $changed$, write the true class and its best rival, or none with no update."
    kinds = dict.fromkeys(column.kind for column in layout.titles if column.kind in _WEIGHTS)
    if kinds:
        yield f"A line shows the weights {', then '.join(_WEIGHTS[kind] for kind in kinds)}."
    if not all(step._is_exact for step in steps):
        yield "Write short decimals in full, and other numbers to three decimal places or more."


def _waits(steps: Sequence[Step]) -> Iterator[str]:
    last_waits = {
        name: line for line, step in enumerate(steps, 1) for name in step._context.waiting
    }
    if last_waits:
        waits = ", ".join(f"{name} up to line {line}" for name, line in last_waits.items())
        yield f"A standardised key is 0 too while it has had under {WARM_UP} values: {waits}."


def _labels(steps: Sequence[Step], layout: Layout) -> Iterator[str]:
    """Say what the labels stand for, if the course has dropped the column that shows it."""
    context = layout.context
    name = "y" if context.is_signed else "target"
    if context.multiclass and Column("label") not in layout.titles:
        yield f"The lines' true classes are {', '.join(str(step.label) for step in steps)}."
    if context.multiclass or Column(name) in layout.titles or Column("label") not in layout.titles:
        return
    low = -1 if context.is_signed else context.activation_facts.low_target
    low_class, high_class = context.classes
    yield f"{name} is 1 for {high_class}, and {low} for {low_class}."


def _legend(sentences: list[Sentence], layout: Layout) -> Iterator[str]:
    """Explain the course's titles for the answers that no formula has named."""
    named = set().union(*(sentence.names() for sentence in sentences))
    asked = {*layout.answers.values(), *layout.parameters.values()}
    meanings = [
        f"{title} is {name}"
        for name, title in layout.context.titles
        if title in asked and name not in named and title != name
    ]
    if meanings:
        yield f"In the table, {'; '.join(meanings)}."
