"""Names from `typing`, for the modules that a plain call loads.

Type checkers see the real ones. At run time they only stand in annotations, which is not worth the
twentieth of a call that importing `typing` takes.
"""

from types import GenericAlias

__all__ = ["TYPE_CHECKING", "Any", "ClassVar", "Final", "Literal", "NoReturn", "Self", "TextIO", "TypeVar"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, ClassVar, Final, Literal, NoReturn, Self, TextIO, TypeVar
else:
    Any = NoReturn = Self = TextIO = object

    class Literal:
        __class_getitem__ = classmethod(GenericAlias)

    ClassVar = Final = Literal

    def TypeVar(name):
        return object
