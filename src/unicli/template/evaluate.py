"""Evaluating templates a column at a time, so that the cost per row stays small."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from unicli.errors import ExpectationFailed
from unicli.hints import Any
from unicli.template.filters import FILTERS
from unicli.template.paths import ABSENT, EACH, Path, absent_as_null, follow, follow_all
from unicli.template.reads import Read
from unicli.template.sizes import check_text, check_texts
from unicli.template.syntax import Constant, Expression, Hole, Operand, Position, Template, mentions_time
from unicli.template.values import is_truthy, to_texts

#: Makes a hole's value safe for the place where it stands, given the text before it.
Escape = Callable[[str, Hole, str], str]
_MANY_ROWS = 1000
_TAIL = r"\bvars\.{name}(?:\[vars\.{name}\.length|\.(?:at|slice)\()-([1-9][0-9]?)[\])]"
_WITH_ARRAY = (
    "(item, index, names) => ({function})"
    "(item, index, {{...names, vars: {{...names.vars, {name}: Object.assign([], names.vars.{name})}}}})"
)


class Scope:
    """The rows that `item` stands for in turn, and the names that all of them share."""

    def __init__(self, names: Mapping[str, Any], items: Sequence[Any]) -> None:
        self.names = names
        self.items = items
        self._columns: dict[Path, list[Any]] = {}

    def read(self, root: str, path: Path) -> list[Any]:
        """What the path holds for each row. The list is shared: do not change it."""
        if root != "item":
            return [follow(self.names.get(root, ABSENT), path)] * len(self.items)
        if path not in self._columns:
            is_absent = self.is_in_no_row(path) and type(None) not in self._kinds
            self._columns[path] = [ABSENT] * len(self.items) if is_absent else follow_all(self.items, path)
        return self._columns[path]

    def values(self, template: Template) -> list[Any]:
        """For each row: the value of a template that is one expression, else its text."""
        hole = template.only_hole
        return self._hole(hole) if hole else self.texts(template)

    def texts(self, template: Template, escape: Escape | None = None) -> list[str]:
        columns: list[list[str]] = []
        size = 0
        for part in template.parts:
            pieces = [part] * len(self.items) if isinstance(part, str) else self._pieces(part)
            check_text(size := size + sum(map(len, pieces)))
            if escape and not isinstance(part, str):
                columns = [self._joined(columns)]
                pieces = [escape(text, part, piece) for text, piece in zip(columns[0], pieces, strict=True)]
            columns.append(pieces)
        return columns[0] if len(columns) == 1 else self._joined(columns)

    def _joined(self, columns: list[list[str]]) -> list[str]:
        return list(map("".join, zip(*columns, strict=True))) if columns else [""] * len(self.items)

    def _pieces(self, hole: Hole) -> list[str]:
        if len(self.items) > 1 and hole.is_same_for_all_rows:
            return Scope(self.names, [None])._pieces(hole) * len(self.items)
        return to_texts(self._hole(hole))

    def _hole(self, hole: Hole) -> list[Any]:
        if len(self.items) > 1 and hole.is_same_for_all_rows:
            return Scope(self.names, [None])._hole(hole) * len(self.items)
        if self._finds_nothing(hole):
            return Scope(self.names, self.items[:1])._hole(hole) * len(self.items)
        if hole.condition:
            return self._branch(hole, hole.condition)
        values = self._expression(hole.expression)
        for name, arguments in hole.filters:
            columns = [values, *map(self._expression, arguments)]
            values = FILTERS[name][0](*map(absent_as_null, columns))
            check_texts(values)
        return values

    def _finds_nothing(self, hole: Hole) -> bool:
        """Whether it reads only keys that no row has, as after a change upstream. One row then tells all."""
        if len(self.items) <= _MANY_ROWS or "random" in hole.text:
            return False
        is_lacking = {one.root == "item" and self.is_in_no_row(one.path) for one in hole.reads} == {True}
        return is_lacking and self._kinds == {dict}

    def is_in_no_row(self, path: Path) -> bool:
        """Whether there are many rows, and none has the key that the path begins with."""
        if (
            len(self.items) <= _MANY_ROWS
            or not path
            or (key := str(path[0])) in ("length", EACH)
            or key.isdigit()
        ):
            return False
        is_in_first = any(isinstance(row, dict) and key in row for row in self.items[:_MANY_ROWS])
        return not is_in_first and key not in self._keys

    @cached_property
    def _kinds(self) -> set[type]:
        return set(map(type, self.items))

    @cached_property
    def _keys(self) -> set[str]:
        records = (
            self.items if self._kinds == {dict} else [row for row in self.items if isinstance(row, dict)]
        )
        return set(chain.from_iterable(filter(None, records)))

    def _branch(self, hole: Hole, condition: Expression) -> list[Any]:
        taken = list(map(is_truthy, self._expression(condition)))
        # The other rows become null and keep their place: the branch cannot fail on them, and `index` holds.
        items = [item if is_taken else None for item, is_taken in zip(self.items, taken, strict=True)]
        values = Scope(self.names, items)._hole(hole._replace(condition=None)) if any(taken) else items
        return [value if is_taken else hole.otherwise for value, is_taken in zip(values, taken, strict=True)]

    def _expression(self, expression: Expression) -> list[Any]:
        if not expression.operands:
            return self._in_engine(expression)
        values = self._operand(expression.operands[0])
        for operand in expression.operands[1:]:
            if all(values):
                break
            pairs = zip(values, self._operand(operand), strict=True)
            if expression.operator == "||":
                values = [value if value or is_truthy(value) else other for value, other in pairs]
            else:
                values = [other if value is None or value is ABSENT else value for value, other in pairs]
        return values

    def _operand(self, operand: Operand) -> list[Any]:
        if isinstance(operand, Constant):
            return [operand.value] * len(self.items)
        if isinstance(operand, Position):
            return list(range(operand.offset, operand.offset + len(self.items)))
        return self.read(operand.root, operand.path)

    def _in_engine(self, expression: Expression) -> list[Any]:
        from unicli.template.engine import Thrown, each_row

        names = _narrowed(dict(self.names), [(one.root, *one.path) for one in expression.reads])
        function = expression.function
        for name, depth in tails_read(expression).items():
            if type(whole := follow(names, ("vars", name))) is list:
                # Only its end is copied, as an array with holes in the place of the rest.
                ending = {str(at): whole[at] for at in range(len(whole))[-depth:]}
                names["vars"] = {**names["vars"], name: {"length": len(whole), **ending}}
                function = _WITH_ARRAY.format(name=name, function=function)
        rows = only_what_is_read(self.items, expression.reads)
        clock = self.names.get("clock") if mentions_time(expression.source) else None
        values = each_row(function, rows, names, clock=clock)
        for row in [row for row, value in enumerate(values) if type(value) is Thrown]:
            # A row that lacks what the expression reads has no value; the contract judges whether it should.
            if not any(self._lacks(read, row) for read in expression.reads):
                raise ExpectationFailed(
                    f"`{expression.source[:80]}` failed on row {row}: {values[row].message}",
                    found=self.items[row],
                    needle=expression.source,
                )
            values[row] = ABSENT
        return values

    def _lacks(self, read: Read, row: int) -> bool:
        if read.root == "index":
            return False
        found = [self.items[row] if read.root == "item" else self.names.get(read.root)]
        path = read.path
        while EACH in path:
            lists = follow_all(found, path[: path.index(EACH)])
            found = [element for elements in lists if isinstance(elements, list) for element in elements]
            path = path[path.index(EACH) + 1 :]
        # An empty list has nothing at any index, as in `item.tags[item.tags.length - 1].name`.
        return any(value is None or value is ABSENT or value == [] for value in follow_all(found, path))


def tails_read(expression: Expression) -> dict[str, int]:
    """The lists in `vars` of which it reads only the length and the last few elements, and how many."""
    depths: dict[str, int] = {}
    paths = [one.path for one in expression.reads if one.root == "vars" and one.path[1:] != ("length",)]
    text = "".join(expression.source.split()).replace("?.[", "[").replace("?.", ".") if paths else ""
    for name, times in Counter(str(path[0]) for path in paths if all(paths)).items():
        if name.isidentifier() and len(found := re.findall(_TAIL.format(name=name), text)) == times:
            depths[name] = max(map(int, found))
    return depths


def _narrowed(value: Any, paths: Sequence[Path]) -> Any:
    """Just enough of a value to follow these paths, so that `vars.all.length` does not copy the list."""
    if not all(paths):
        return value
    if type(value) is list:
        return {"length": len(value)} if set(paths) == {("length",)} else value
    if type(value) is not dict:
        return value
    onward: dict[str, list[Path]] = {}
    for path in paths:
        onward.setdefault(str(path[0]), []).append(path[1:])
    return {key: _narrowed(value[key], rest) for key, rest in onward.items() if key in value}


def only_what_is_read(items: Sequence[Any], reads: Sequence[Read]) -> Sequence[Any]:
    """Copying rows into the engine is the main cost, so leave out the members that it never looks at."""
    paths = [read.path for read in reads if read.root == "item"]
    if not paths:
        return [None] * len(items)
    if not all(paths):
        return items
    keys = {str(path[0]) for path in paths}
    return [{key: row[key] for key in keys if key in row} if type(row) is dict else row for row in items]
