"""Where an adapter is. Listing needs this and nothing else of the model."""

from pathlib import Path

from unicli.hints import TYPE_CHECKING
from unicli.tuples import NamedTuple

if TYPE_CHECKING:
    from unicli.adapter.site import Settings


class Location(NamedTuple):
    #: With `@PROFILE`, if one was chosen.
    site: str
    command: str
    path: Path
    #: `user`, `bundled`, or `collection:NAME`.
    tier: str = "user"
    #: Those of its site, once the catalog has looked them up. A patched copy keeps them.
    settings: "Settings | None" = None
    #: Whether an adapter that is yet to be written here has to be `confined`.
    is_confined: bool = False

    @property
    def is_python(self) -> bool:
        return self.path.suffix == ".py"
