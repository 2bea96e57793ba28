"""Finding a command by what it does."""

from unicli.api.visibility import shown_entries
from unicli.catalog.quarantine import quarantine_of
from unicli.catalog.search import Hit, rank
from unicli.envelope import Result, action, call_words, command_line, verb
from unicli.errors import InvalidInput
from unicli.hints import Any

DEFAULT_HITS = 8
_LONGEST_QUERY = 500


@verb("core.search")
def search(query: str, limit: int = DEFAULT_HITS) -> Result:
    """The commands that best fit an intent, in English or Chinese."""
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise InvalidInput(f"say what you want to do in 1 to {_LONGEST_QUERY} characters")
    if limit < 1:
        raise InvalidInput(f"the number of hits must be at least 1, not {limit}")
    shown, meta = shown_entries()
    usable = [entry for entry in shown if not entry.problem]
    rows = [_row(hit) for hit in rank(query, usable)[:limit]]
    return Result(
        rows,
        meta=meta,
        columns=("command", "description", "effect", "usage"),
        next_actions=[] if rows else [action("List every command", "list")],
    )


def _row(hit: Hit) -> dict[str, Any]:
    entry = hit.entry
    return {
        "command": f"{entry.site} {entry.command}",
        "description": entry.description,
        "score": hit.score,
        "category": entry.category,
        "effect": entry.effect,
        "usage": command_line(*call_words(entry.site, entry.command), *entry.usage.split()),
        "inspect": command_line("describe", entry.site, entry.command),
        "auth": entry.needs_auth,
        "quarantined": quarantine_of(entry.site, entry.command, entry.path, entry.quarantine) is not None,
        "matched": ", ".join(f"{term} ({field})" for term, field in hit.matched.items()),
    }
