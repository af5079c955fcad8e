"""A step's arithmetic in words. Each result is the run's own; none is worked out again."""

import re
from collections.abc import Iterable, Iterator

from .._scaling.statistics import WARM_UP
from .._scaling.transform import LONGEST
from .._text import counted, factor, number, rounded, weight_names
from .context import StepContext
from .data import StepData


def written_out(step: StepData) -> Iterator[str]:
    """Give the question, and then a line for each result, under the course's title for it."""
    yield question(step)
    yield from about_the_prior(step)
    titles = dict(step._context.titles)
    for line in _results(step):
        name, *rest = re.split("( = | stays )", line, maxsplit=1)
        column = re.sub(r"^b\b", "bias", name)
        yield "".join([titles.get(column) or name, *rest])
    yield from about_the_mean(step)


def about_the_prior(step: StepData) -> Iterator[str]:
    """Say where the bias came from, if this is the first step of a `fit` that set it."""
    if not step._working.starts_at_prior:
        return
    low, high = map(_short, step._working.class_counts)
    ratio = f"{low}/{high}" if step._context.threshold else f"{high}/{low}"
    start = _short(step._context.shown_bias(step._before[-1]))
    yield (
        f"the {step._context.bias_name} starts at ln({ratio}), which is {start}, from each "
        "class's total weight plus 1/2"
    )


def about_the_mean(step: StepData) -> Iterator[str]:
    """Say so if the weights that `fit` returned are not those of this, its last step."""
    working = step._working
    if not working.n_averaged:
        return
    steps = counted(working.n_averaged, "step")
    line = f"fit ends, and returns the mean of the weights over its last {steps}"
    if working.bias_shift:
        shift = _short(step._context.shown_bias(working.bias_shift))
        name = step._context.bias_name
        line += f", with {shift} added to the {name} so that the probabilities add up"
    yield line


def question(step: StepData) -> str:
    context = step._context
    start = f"{which_step(step)}: x = {listed(step.x)}"
    if context.multiclass:
        return f"{start}, {context.title('label')} = {step.label}"
    name, value = ("y", step._y) if context.is_signed else ("target", step.target)
    label = "" if step.label in (value, step.target) else f" ({step.label})"
    return f"{start}, {context.title(name)} = {value}{label}"


def which_step(step: StepData) -> str:
    """Say which step this is, by the columns that the course's table has."""
    context = step._context
    titles = dict(context.titles)
    has_epoch = titles.get("epoch", "epoch") is not None

    if titles.get("row", "row") is None:  # the student sees no numbers, and so counts from 1
        word, row = "record", step.row + 1
    else:
        word, row = "row", step.row + context.first_row
    if not has_epoch:
        word = word.capitalize()
    record = f"{titles.get('row') or word} {row if step._name is None else step._name}"

    if has_epoch:
        return f"{titles.get('epoch', 'Epoch')} {step.epoch}, {record}"
    return record if step.epoch == 1 else f"{record} of pass {step.epoch}"


def _results(unrounded: StepData) -> Iterator[str]:
    step = unrounded._shown()
    context, working = step._context, step._working

    yield from _net_inputs(step)
    if not context.smooth and step.z == 0 and unrounded.z != 0:
        yield f"rounding leaves {context.title('z')} at {number(unrounded.z)}, which is no tie"

    if context.multiclass:
        yield from _winner(step)
    elif context.is_signed:
        yield from _signed(step)
    else:
        yield from _output(step)

    weights_move = working.multiple != 0 or working.l2 != 0
    if weights_move or context.tunes:
        yield from _ingredients(step, unrounded)
    if not working.multiple:
        yield "no update, but the weights shrink" if working.l2 else "no update"
    elif not step.error:
        yield "this rule updates on right records too"
    if weights_move:
        yield from _updates(step, unrounded)
    elif working.prior_change:
        yield from _prior_change(step)
        yield _new_bias(step, 0, f" {bias_sign(context)} {factor(rounded(working.prior_change))}")


def _prior_change(step: StepData) -> Iterator[str]:
    working = step._working
    low, high = working.class_counts
    before = f"ln({_short(high)}/{_short(low)})"
    if step.target == 1:
        high += working.weight
    else:
        low += working.weight
    yield f"the {step._context.bias_name} also follows the classes' total weights, each plus 1/2"
    yield f"prior = ln({_short(high)}/{_short(low)}) - {before} = {_short(working.prior_change)}"


def _net_inputs(step: StepData) -> Iterator[str]:
    context, batch_start = step._context, step._working.batch_start
    if batch_start:
        yield f"{context.title('z')} is from the weights that the batch began with"
    elif context.rescales and context.standardized:
        means, scales = map(listed, context.standardized)
        yield f"the means are now {means} and the scales {scales}, which restates the weights"
    neurons = step._by_neuron(batch_start or step._before)
    for tag, z, (*weights, bias) in zip(context.tags, step._z, neurons, strict=True):
        products = [f"{factor(w)}*{factor(x)}" for w, x in zip(weights, step.x, strict=True)]
        last = f"{bias_sign(context)} {factor(context.shown_bias(bias))}"
        total = f"{' + '.join(products)} {last}".removeprefix(" + ").strip()
        yield f"z{tag} = {total} = {number(z)}"


def bias_sign(context: StepContext, sign: int = 1) -> str:
    """Give the sign of what a sum adds to, or with -1 takes from, a bias. A threshold turns it."""
    return "+" if context.shown_bias(sign) > 0 else "-"


def _output(step: StepData) -> Iterator[str]:
    context, output = step._context, step.output
    tie, name = f"{context.title('z')} = 0", context.title("output")
    is_tie = not context.smooth and step._working.lead == 0
    if is_tie and context.tie_is_mistake:
        yield f"{tie} counts as a mistake, so {name} = {number(output)}"
    else:
        note = f" ({tie} counts as {context.at_zero})" if is_tie else ""
        yield f"output = {context.activation}({number(step.z)}) = {number(output)}{note}"
    if not context.smooth and step.error and output == step.target:
        output = context.other_output(step.target)
        by = "no more" if context.tie_is_mistake else "less"
        yield f"right by {by} than the margin, which counts as {name} = {output}"
    yield f"error = {step.target} - {factor(output)} = {number(step.error)}"


def _signed(step: StepData) -> Iterator[str]:
    context = step._context
    lead = dict(context.titles).get("y·z") or f"{context.title('y')}*{context.title('z')}"
    yield f"{lead} = {factor(step._y)}*{factor(step.z)} = {number(step._y * step.z)}"
    yield _verdict(step, lead, f"{context.title('z')} = 0 counts as {context.at_zero}")


def _winner(step: StepData) -> Iterator[str]:
    context, working = step._context, step._working
    tie = "a tie goes to the class that sorts first"
    note = f" ({tie})" if step.z.count(max(step.z)) > 1 else ""
    yield f"winner = {context.classes[int(step.output)]}{note}"
    if working.margin or context.tie_is_mistake:
        difference = f"{number(step.z[step.target])} - {factor(step.z[working.rival])}"
        lead = number(working.lead) if step._is_exact else _short(working.lead)
        yield f"lead over {context.classes[working.rival]} = {difference} = {lead}"
        yield _verdict(step, "lead", tie)


def _verdict(step: StepData, name: str, tie: str) -> str:
    """Compare the lead, under this name, with the margin. `tie` says how a tie is decided."""
    working = step._working
    verdict = "a mistake" if step.error else "right"
    if step._context.tie_is_mistake:
        relation = "<=" if step.error else ">"
    elif working.margin:
        relation = "<" if step.error else ">="
    elif working.lead:
        relation = "<" if step.error else ">"
    else:
        return f"{tie}: {verdict}"
    return f"{name} {relation} {number(working.margin)}: {verdict}"


def _ingredients(step: StepData, unrounded: StepData) -> Iterator[str]:
    """Work out what the rule's formula needs beside the error."""
    context, working = step._context, step._working
    for name, value in zip(context.names or (), step.x, strict=False):
        if value and name in context.waiting:
            yield f"{name} counts as 0 until it has had {WARM_UP} values"
    yield from _zeros(step)
    if working.damping < 1:
        yield from _wild_record(step)
    if context.rule.uses("shortfall"):
        gap = f"{number(working.margin)} - {factor(rounded(working.lead))}"
        if working.lead > working.margin:
            gap = f"max(0, {gap})"
        yield f"shortfall = {gap} = {_short(working.shortfall)}"
    if context.rule.uses("q") or context.tunes:
        total = f"2*({_sum_of_squares(step)})" if context.multiclass else _sum_of_squares(step)
        yield f"q = {total} = {_short(working.q)}"
    if context.rate is None:
        yield from _tuned_rate(unrounded)
    elif context.decay:
        decay = f"{number(working.clock)}^{number(context.decay)}"
        yield f"rate = {number(context.rate)}/{decay} = {_short(working.rate)}"


def _zeros(step: StepData) -> Iterator[str]:
    names, scaling = step._context.names or (), step._scaling
    for j in scaling.known_zeros(step.x):
        zero, strength = scaling.zeros[j]
        line = f"{names[j]} is 0, so the input of {names[zero]} is its strength, {_short(strength)}"
        if j in scaling.indicators:
            line += f". So is that of has({names[j]}), and it multiplies that of {names[j]}"
        yield line


def _sum_of_squares(step: StepData) -> str:
    context = step._context
    squares = [f"({x})^2" if "/" in x else f"{x}^2" for x in _inputs(step)]
    if context.fit_bias:
        squares.append("1")
    return " + ".join(squares)


def _wild_record(step: StepData) -> Iterator[str]:
    working = step._working
    limit, mean_square = number(LONGEST), _short(LONGEST / working.damping)
    yield f"the record is wild: its non-zero scaled inputs have a mean square m above {limit}"
    if step._context.fit_bias:
        n_inputs = 1 + sum(value != 0 for value in step._scaling.scaled(step.x))
        yield f"m = ({_sum_of_squares(step)})/{n_inputs} = {mean_square}"
    else:
        yield f"with any mean taken off, m is {mean_square}"
    full_weight = _short(working.weight / working.damping)
    yield f"weight = {full_weight}*{limit}/{mean_square} = {_short(working.weight)}"


def _tuned_rate(step: StepData) -> Iterator[str]:
    working = step._working
    q, weight = _short(working.q), _weight(step)
    error = factor(step._shown().error)
    if weight:
        error = f"({weight}{error})"
    total = _short(working.clock + (working.weight * step.error) ** 2 * working.q)
    yield f"G = {_short(working.clock)} + {error}^2*{q} = {total}"
    if working.distance > 2:
        yield from _distance(step)
    if working.rate:
        rate = tuned_rate_formula(step._context, total, _short(working.distance), weight + q)
        yield f"rate = {rate} = {_short(working.rate)}"


def _distance(step: StepData) -> Iterator[str]:
    if step._context.standardized:
        yield "D comes from the rule's own weights, which are those for the standardised x"
    *weights, bias = step._scaling.to_rule(step._before)
    trained = [*weights, step._context.shown_bias(bias)] if step._context.fit_bias else weights
    squares = " + ".join(f"{factor(rounded(value))}^2" for value in trained)
    if hidden := step._working.hidden_squares:
        squares += f" + {_short(hidden)}"
    yield f"D = max(2, sqrt({squares})/2) = {_short(step._working.distance)}"


def tuned_rate_formula(context: StepContext, squared_gradients: str, distance: str, q: str) -> str:
    """Write `rule.tuned_rate` with these names or numbers."""
    steepness = context.activation_facts.steepness
    damping = q if steepness == 1 else f"{q}/{number(1 / steepness)}"
    return f"1/(sqrt({squared_gradients})/{distance} + {damping})"


def formula_of(step: StepData) -> str:
    """Give the rule's formula for the multiple of x, in the table's notation, as one factor."""
    context = step._context
    formula = context.rule.formula
    if context.multiclass:  # y and the error are both 1, so as factors they are left out
        formula = re.sub(r"\*(error|y)\b|\by\*", "", formula)
    elif context.is_signed:  # on a mistake, the error is y times the gap between the targets
        gap = 1 - context.activation_facts.low_target
        formula = formula.replace("error", "y" if gap == 1 else f"{gap}*y")
    return f"({formula})" if _is_sum(formula) else formula


def _is_sum(formula: str) -> bool:
    """Tell whether a plus or a minus stands outside all brackets."""
    depth = 0
    for character in formula:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        elif character in "+-" and depth == 0:
            return True
    return False


def _filled_in(step: StepData) -> str:
    """Write the record's weight times the rule's formula, with this step's numbers."""
    context, working = step._context, step._working
    values = {
        "rate": _short(working.rate),
        "error": factor(step.error),
        "output": factor(step.output),
        "y": factor(step._y),
        "shortfall": _short(working.shortfall),
        "q": _short(working.q),
    }
    weight = _weight(step)
    if context.rule.is_proportional and context.has_fixed_rate:
        values["rate"] = number(step.rate)  # the table's, which includes the weight
        weight = ""
    return weight + re.sub(r"\w+", lambda word: values.get(word[0], word[0]), formula_of(step))


def _updates(step: StepData, unrounded: StepData) -> Iterator[str]:
    context, working = step._context, step._working
    multiple = _filled_in(step)
    is_long = "(" in context.rule.formula  # too long to repeat on every line
    if working.multiple and is_long:
        yield f"step = {multiple} = {_short(working.multiple)}"
        multiple = factor(rounded(working.multiple))

    for n, sign in enumerate(step._signs(working.rival)):
        added = added_to_bias = ""
        if sign and working.multiple:
            added = f" + {multiple}" if sign > 0 else f" - {multiple}"
            added_to_bias = f" {bias_sign(context, sign)} {multiple}"
        if added or working.l2:
            yield from _new_weights(step, n, added)
            if working.prior_change:
                yield from _prior_change(step)
                added_to_bias += f" {bias_sign(context)} {factor(rounded(working.prior_change))}"
            yield _new_bias(step, n, added_to_bias + _centring(unrounded, n))


def _new_weights(step: StepData, n: int, added: str) -> Iterator[str]:
    """Write out neuron n's weights. `added` is the multiple of x with its sign, or nothing."""
    context = step._context
    names = weight_names(context.names, len(step.x))
    inputs = _inputs(step, power="^2")
    scaling = step._scaling
    for j, indicator in scaling.indicators.items():
        if not scaling.counts_as_zero(j, step.x):  # then has(key) takes up the centring
            inputs[indicator] = f"({inputs[indicator]} - {factor(scaling.means[j])}*{inputs[j]})"
    restated = scaling.to_table([*scaling.scaled(step.x), 0.0])
    for zero, _ in scaling.zeros.values():  # whose weight makes up a zero's z, in any record
        inputs[zero] = factor(rounded(restated[zero]))
    *before, _ = step._by_neuron(step._before)[n]
    *after, _ = step._by_neuron(step._after)[n]
    for name, old, x, new in zip(names, before, inputs, after, strict=True):
        kept = f"{_shrink(step)}*{factor(old)}" if step._working.l2 else number(old)
        change = f"{added}*{x}" if added else ""
        yield f"{name}{context.tags[n]} = {kept}{change} = {number(new)}"


def _shrink(step: StepData) -> str:
    working = step._working
    share = f"1 - {_short(working.rate)}*{number(working.l2)}"
    return f"max(0, {share})" if working.rate * working.l2 > 1 else f"({share})"


def _new_bias(step: StepData, n: int, change: str) -> str:
    context = step._context
    name = ("θ" if context.threshold else "b") + context.tags[n]
    old = context.shown_bias(step._by_neuron(step._before)[n][-1])
    new = context.shown_bias(step._by_neuron(step._after)[n][-1])
    if context.fit_bias and change:
        return f"{name} = {number(old)}{change} = {number(new)}"
    return f"{name} stays {number(new)}"


def _centring(step: StepData, n: int) -> str:
    """Write what the weights' changes take from neuron n's bias, as the rule's x is centred."""
    if not step._context.standardized:
        return ""
    scaling = step._scaling
    *before, _ = step._by_neuron(step._before)[n]
    *after, _ = step._by_neuron(step._after)[n]
    return "".join(
        f" {bias_sign(step._context, -1)} {factor(rounded(new - old))}*{factor(mean)}"
        for j, (old, new, mean) in enumerate(zip(before, after, scaling.means, strict=True))
        if mean != 0 and j not in scaling.indicators
    )


def _inputs(step: StepData, power: str = "") -> list[str]:
    """Write x as the rule saw it. An update in the user's units divides by the scale again."""
    if not step._context.standardized:
        return list(map(factor, step.x))
    scaling = step._scaling
    scaled = scaling.scaled(step.x)
    zeros = scaling.known_zeros(step.x)
    derived = {*scaling.indicators.values(), *(zero for zero, _ in scaling.zeros.values())}
    inputs = []
    for j, (x, mean, scale) in enumerate(zip(step.x, scaling.means, scaling.scales, strict=True)):
        if scaling.counts_as_zero(j, step.x):
            inputs.append("0")
        elif j in derived:
            inputs.append(_short(scaled[j]))
        elif j in zeros and j in scaling.indicators:
            inputs.append(factor(rounded(scaled[j])) + (f"/{number(scale)}" if power else ""))
        else:
            inputs.append(f"({number(x)} - {factor(mean)})/{number(scale)}{power}")
    return inputs


def _weight(step: StepData) -> str:
    """Write the record's weight as a leading factor, unless it is 1."""
    return "" if step._working.weight == 1 else f"{_short(step._working.weight)}*"


def _short(value: float) -> str:
    return number(rounded(value))


def listed(values: Iterable[float]) -> str:
    return f"({', '.join(map(number, values))})"
