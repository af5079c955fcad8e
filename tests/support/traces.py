"""What the tests of traces share: the rules to trace, and readers of sums and of HTML tables."""

import html
import math
import re

import pytest

SHARED = [
    {},
    {"rule": "passive_aggressive", "learning_rate": 0.3},
    {"rate_decay": 0.5},
    {"l2": 0.2, "margin": 1, "at_zero": "mistake"},
    {"margin": 0.5, "keep": "average", "fit_bias": False},
    {"mode": "batch"},
    {"mode": "batch", "l2": 0.3, "rate_decay": 1},
    {"mode": "random_mistake", "rate_decay": 1},
    {"standardize": True, "l2": 0.1},
    {"standardize": True, "mode": "batch", "rule": "passive_aggressive"},
]
SINGLE = [
    {"rule": "hebb", "activation": "sign"},
    {"activation": "sign", "at_zero": "positive"},
    {"rule": "gradient", "activation": "sigmoid"},
    {"activation": "sigmoid"},
    {"activation": "linear", "l2": 0.05},
]
FAMILY = [(params, False) for params in SHARED + SINGLE] + [(params, True) for params in SHARED]
WORDS = {
    **{"min": min, "max": max, "sqrt": math.sqrt, "ln": math.log, "linear": float},
    **{"sigmoid": lambda z: 1 / (1 + math.exp(-z))},
    **{"step": lambda z: int(z > 0), "sign": lambda z: math.copysign(1, z)},
}


def evaluated(step):
    """Check each line of the form `name = sum = result`, and give the results by name."""
    results = {}
    for line in step.explain().splitlines()[1:]:
        if match := re.fullmatch(r"  (\S+|lead over \S+) = (?!0 counts)([^=]+) = (\S+)", line):
            name, expression, result = match.groups()
            value = eval(expression.replace("^", "**"), WORDS)
            assert value == pytest.approx(float(result), rel=1e-4, abs=2e-4), line
            results[name] = value
        elif match := re.fullmatch(r"  (\S+) ([<>]=? \S+): .*", line):
            lead = next(value for name, value in results.items() if name.startswith(match[1]))
            assert eval(f"{round(lead, 9)} {match[2]}"), line
    return results


def cells_of(page):
    rows = re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL)
    cells = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows]
    assert not any("<" in cell for row in cells for cell in row)
    return [list(map(html.unescape, row)) for row in cells]
