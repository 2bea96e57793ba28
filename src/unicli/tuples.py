"""`typing.NamedTuple` for the modules that a plain call loads.

The standard one compiles a constructor for each class, which came to a seventh of a call. These classes share
one. It is slower with keywords and defaults, so the standard one suits what is made for every row.
"""

from _collections import _tuplegetter  # type: ignore[import-not-found]
from collections.abc import Iterable

from unicli.hints import TYPE_CHECKING, Any, ClassVar, Self

__all__ = ["NamedTuple"]


class _Signature:
    """What `help` and `inspect` show of the constructor."""

    def __get__(self, _: object, owner: "type[_Fields]") -> object:
        from inspect import Parameter, Signature

        kind, defaults = Parameter.POSITIONAL_OR_KEYWORD, owner._field_defaults
        return Signature(
            [
                Parameter(name, kind, default=defaults.get(name, Parameter.empty), annotation=annotation)
                for name, annotation in owner.__annotations__.items()
            ]
        )


class _Fields(tuple[Any, ...]):
    __slots__ = ()
    __signature__ = _Signature()
    _fields: ClassVar[tuple[str, ...]]
    _field_defaults: ClassVar[dict[str, Any]]

    def __new__(cls, /, *values: Any, **named: Any) -> Self:
        if named or len(values) != len(cls._fields):
            defaults, rest = cls._field_defaults, cls._fields[len(values) :]
            try:
                values += tuple([named.pop(name) if name in named else defaults[name] for name in rest])
            except KeyError as missing:
                raise TypeError(f"{cls.__name__} needs {missing}") from None
            if named or len(values) != len(cls._fields):
                raise TypeError(f"{cls.__name__} takes each of {cls._fields} once, and nothing else")
        return tuple.__new__(cls, values)

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        made = tuple.__new__(cls, values)
        if len(made) != len(cls._fields):
            raise TypeError(f"{cls.__name__} has {len(cls._fields)} fields, not {len(made)}")
        return made

    def _replace(self, /, **changes: Any) -> Self:
        values = tuple(map(changes.pop, self._fields, self))
        return type(self)(*values, **changes)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"


class _Declaration(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        made: Any = type(name, (_Fields,), {**body, "__slots__": ()})
        made._fields = made.__match_args__ = tuple(made.__annotations__)  # type: ignore[misc]
        made._field_defaults = {field: body[field] for field in made._fields if field in body}
        for position, field in enumerate(made._fields):
            setattr(made, field, _tuplegetter(position, None))
        return made


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = type.__new__(_Declaration, "NamedTuple", (), {})
