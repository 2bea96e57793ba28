"""Whether stored JSON has the shape that its reader relies on.

| Shape | Fits |
|---|---|
| `str`, `int`, `dict`, … | a value of just that type; `object` is any value |
| `None`, `"draft"` | that very value |
| `(a, b)` | either; with `ABSENT` among them, a key may be left out |
| `[a]`; `[a, b]` | a list of any length; a list of just those |
| `{"key": a}`; `{str: a}` | an object with at least these keys; one with any keys |
| a function | a text of which it holds true |
"""

from itertools import count, cycle, repeat

from unicli.hints import Any

ABSENT = ...
NUMBER = (int, float)


def misfit(value: Any, shape: Any) -> list[str | int] | None:
    """The key path of the first part that does not fit, or None if all do."""
    if type(value) is shape or (type(shape) is tuple and type(value) in shape):
        return None
    if isinstance(shape, tuple):
        return None if any(misfit(value, one) is None for one in shape) else []
    if not isinstance(shape, list | dict):
        return None if _fits(value, shape) else []
    if not isinstance(value, dict if isinstance(shape, dict) else list):
        return []
    parts: Any
    if isinstance(shape, dict) and isinstance(value, dict) and str in shape:
        parts = zip(value, value.values(), repeat(shape[str]))
    elif isinstance(shape, dict) and isinstance(value, dict):
        parts = ((key, value.get(key, ABSENT), one) for key, one in shape.items())
    elif len(shape) in (1, len(value)):
        parts = zip(count(), value, cycle(shape))
    else:
        return []
    for key, part, expected in parts:
        if (inner := misfit(part, expected)) is not None:
            return [key, *inner]
    return None


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, type):
        return type(value) is shape or (shape is object and value is not ABSENT)
    return isinstance(value, str) and bool(shape(value)) if callable(shape) else bool(value == shape)
