"""Watch a call as Python runs it."""

import sys


def call_traced(call, trace):
    """Call with a trace function, and then put back the one that coverage may have set."""
    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(earlier)
