"""Parsing templates. Paths and chains of fallbacks are understood here; the rest is left to the engine."""

import json
import re
from functools import lru_cache
from itertools import accumulate, takewhile

from unicli.errors import AdapterInvalid, nearest
from unicli.hints import Any
from unicli.template.filters import FILTERS
from unicli.template.paths import ABSENT
from unicli.template.reads import ROOTS, UPSTREAM, Read, Reader
from unicli.template.tokens import Token, nesting, plain_string, split, tokens
from unicli.tuples import NamedTuple

OPEN = "${{"
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": ABSENT}


class Constant(NamedTuple):
    value: Any


class Position(NamedTuple):
    """`index`, or `index + offset`."""

    offset: int


Operand = Read | Constant | Position


class Expression(NamedTuple):
    source: str
    reads: tuple[Read, ...]
    #: Alternatives joined by `operator` (`||` or `??`). With none, the engine evaluates `function`.
    operands: tuple[Operand, ...] = ()
    operator: str = ""
    #: Where it reads a field whose path cannot be told.
    untraced: tuple[str, ...] = ()

    @property
    def function(self) -> str:
        names = ", ".join(sorted(ROOTS - {"item", "index"}))
        of_a_row = f"(item, index, {{{names}}}, auth = vars?.auth) => (\n{self.source}\n)"
        return f"(now => {of_a_row})(new Date().toISOString())"


class Hole(NamedTuple):
    """One `${{ expression | filter(arguments) }}`."""

    text: str
    expression: Expression
    filters: tuple[tuple[str, tuple[Expression, ...]], ...]
    #: In `condition ? expression | filter : constant`, the condition and the constant.
    condition: Expression | None = None
    otherwise: Any = None

    @property
    def expressions(self) -> list[Expression]:
        arguments = (one for _, given in self.filters for one in given)
        return [*([self.condition] if self.condition else []), self.expression, *arguments]

    @property
    def reads(self) -> list[Read]:
        return [read for expression in self.expressions for read in expression.reads]

    @property
    def is_same_for_all_rows(self) -> bool:
        """What the engine evaluates never counts as such, since it may be `Math.random()`."""
        is_plain = all(one.operands for one in self.expressions)
        return is_plain and not any(read.root in ("item", "index") for read in self.reads)


class Template(NamedTuple):
    text: str
    parts: tuple[str | Hole, ...]

    @property
    def holes(self) -> list[Hole]:
        return [part for part in self.parts if isinstance(part, Hole)]

    @property
    def reads(self) -> list[Read]:
        return [read for hole in self.holes for read in hole.reads]

    @property
    def untraced(self) -> list[str]:
        """Of the expressions that read upstream's data."""
        expressions = (one for hole in self.holes for one in hole.expressions)
        upstream = (one for one in expressions if any(r.root in UPSTREAM for r in one.reads))
        return [text for one in upstream for text in one.untraced]

    @property
    def only_hole(self) -> Hole | None:
        """The hole, if the template is nothing else. Such a template keeps its value's type."""
        parts = [part for part in self.parts if isinstance(part, Hole) or part.strip()]
        return parts[0] if len(parts) == 1 and isinstance(parts[0], Hole) else None


def mentions_time(source: str) -> bool:
    """Whether expressions in this text may read the clock."""
    return ("now" in source or "Date" in source) and re.search(r"\b(now|Date)\b", source) is not None


class TemplateError(AdapterInvalid):
    def __init__(self, message: str, fragment: str) -> None:
        super().__init__(message, needle=fragment)


def literal(text: str) -> str:
    """A template that gives exactly this text."""
    return f"{OPEN} {json.dumps(text)} }}}}" if OPEN in text else text


@lru_cache(maxsize=8192)
def parse_template(text: str) -> Template:
    parts: list[str | Hole] = []
    position = 0
    while (start := text.find(OPEN, position)) >= 0:
        inside, end = _until_closed(text, start)
        parts += [text[position:start], _hole(text, inside, text[start:end])]
        position = end
    return Template(text, tuple(part for part in [*parts, text[position:]] if part))


@lru_cache(maxsize=2048)
def parse_condition(text: str) -> Template:
    """An expression that may be written bare or inside `${{ }}`.

    In a mixed form such as `'${{ args.name }}' === item.name`, each hole stands for its value, not for code.
    """
    if OPEN not in text:
        return Template(text, (_hole(text, list(tokens(f"{text}\n")), text),))
    template = parse_template(text)
    return template if template.only_hole else Template(text, (_mixed(template),))


def _mixed(template: Template) -> Hole:
    source = ""
    for part in template.parts:
        if isinstance(part, str):
            source += part
        elif part.filters:
            raise TemplateError("write this condition as one expression, without an inner ${{ }}", OPEN)
        else:
            quote = next(
                (t.text[0] for t in tokens(source) if t.kind == "unclosed" and t.text[0] in "'\""), ""
            )
            value = f"({part.expression.source})"
            source += f"{quote} + ({value} ?? '') + {quote}" if quote else value
    return _hole(source, list(tokens(f"{source}\n")), template.text)


def _until_closed(text: str, start: int) -> tuple[list[Token], int]:
    inside: list[Token] = []
    depth = 0
    for token in tokens(text, start + len(OPEN)):
        if depth == 0 and token.text == "}" and text.startswith("}}", token.start):
            return inside, token.start + 2
        depth += nesting(token)
        inside.append(token)
    raise TemplateError("a `${{` is never closed, or a bracket or quote inside it is not", text[start:][:20])


def _hole(text: str, sequence: list[Token], written: str) -> Hole:
    head, *stages = split(sequence, "|")
    # A `|` that is not followed by a name is JavaScript's own, as in `x | 0`.
    own = list(takewhile(lambda one: not one or one[0].kind != "name" or one[0].text in ROOTS, stages))
    head, stages = sequence[: len(head) + len(own) + sum(map(len, own))], stages[len(own) :]
    condition = otherwise = None
    if stages and len(ending := split(stages[-1], ":")) > 1:
        branches = split(head, "?")
        constant = _constant(ending[1][0]) if len(ending) == 2 and len(ending[1]) == 1 else None
        if len(branches) != 2 or constant is None:
            raise TemplateError("a filter inside `? :` needs the form `a ? b | filter : 'constant'`", written)
        condition, otherwise = _expression(text, branches[0], written), constant.value
        head, stages[-1] = branches[1], ending[0]
    expression = _expression(text, head, written)
    filters = tuple(_filter(text, stage, written) for stage in stages)
    return Hole(written, expression, filters, condition, otherwise)


def _filter(text: str, stage: list[Token], written: str) -> tuple[str, tuple[Expression, ...]]:
    name = stage[0].text if stage else ""
    if name not in FILTERS:
        raise TemplateError(f"`{name}` is not a filter.{nearest(name, FILTERS)}", name or written)
    if len(stage) > 1 and (stage[1].text, stage[-1].text) != ("(", ")"):
        raise TemplateError(f"only another filter may follow the filter `{name}`", name)
    arguments = split(stage[2:-1], ",") if len(stage) > 3 else []
    if len(arguments) > FILTERS[name][1] or (name == "replace" and not arguments):
        raise TemplateError(f"the filter `{name}` takes {FILTERS[name][1]} argument(s)", name)
    return name, tuple(_argument(text, argument, written) for argument in arguments)


def _argument(text: str, sequence: list[Token], written: str) -> Expression:
    if len(sequence) == 1 and sequence[0].kind == "regex":
        pattern, _, flags = sequence[0].text[1:].rpartition("/")
        modifiers = "".join(flag for flag in flags if flag in "ims")
        return Expression(sequence[0].text, (), (Constant(f"(?{modifiers}:{pattern})"),))
    return _expression(text, sequence, written)


def _expression(text: str, sequence: list[Token], written: str) -> Expression:
    if not sequence:
        raise TemplateError("an expression is missing", written)
    source = text[sequence[0].start : sequence[-1].end]
    try:
        reader = Reader(sequence)
    except RecursionError:
        raise TemplateError("an expression is nested too deeply", source[:20]) from None
    reads = tuple(reader.reads)
    operator = "??" if any(token.text == "??" for token in sequence) else "||"
    by_span = {(read.start, read.end): read for read in reads if read.root != "index"}
    operands = [_operand(part, by_span) for part in split(sequence, operator)]
    if None not in operands:
        return Expression(source, reads, tuple(operand for operand in operands if operand), operator)
    from unicli.template.engine import syntax_error

    expression = Expression(source, reads, untraced=tuple(reader.untraced))
    # The function around the source would make sense of `a) + (b`.
    closes_too_much = min(accumulate(map(nesting, sequence))) < 0
    if (
        problem := "a bracket is closed before it is opened"
        if closes_too_much
        else syntax_error(expression.function)
    ):
        raise TemplateError(f"`{source[:80]}` is not a JavaScript expression: {problem}", source)
    return expression


def _operand(sequence: list[Token], reads: dict[tuple[int, int], Read]) -> Operand | None:
    texts = [token.text for token in sequence]
    if texts == ["index"]:
        return Position(0)
    if texts[:2] == ["index", "+"] and len(texts) == 3 and _is_integer(texts[2]):
        return Position(int(texts[2]))
    if len(texts) == 1 and (constant := _constant(sequence[0])):
        return constant
    return reads.get((sequence[0].start, sequence[-1].end)) if sequence else None


def _constant(token: Token) -> Constant | None:
    if token.text in _KEYWORDS:
        return Constant(_KEYWORDS[token.text])
    if _is_integer(token.text):
        return Constant(int(token.text))
    text = plain_string(token)
    return None if text is None else Constant(text)


def _is_integer(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 1000 and (text == "0" or text[0] != "0")
