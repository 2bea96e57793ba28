"""Telling a program that does not understand its command line from one that failed at its work."""

import re

_THING = r"(?:option|flag|switch|argument|(?:sub-?)?command|(?:json )?field|column|format(?:ter)?|choice)"
_COMPLAINT = (
    rf"(?i)(?:unknown|unrecogni[sz]ed|unexpected|invalid|illegal|unsupported|ambiguous|no such|bad)"
    rf" (?:\w+ )?{_THING}"
    rf"|{_THING}\b.{{0,80}}(?:not (?:defined|recogni[sz]ed|supported)|no longer|removed|renamed|replaced)"
    r"|option\b.{0,80}(?:not found|does not exist)|must be one of|allowed formats|only valid (?:for|with)"
    r"|ignored explicit argument|does not take a value|could not consume arg"
    r"|is not an? \S+ command|invalid value|wasn't expected|(?:been|was) (?:removed|renamed|replaced)"
    r"|(?:missing|requires a) (?:sub-?)?command|arguments are required|usage error|unknown syntax"
)
_WANTED = (
    r"(?i)\b(?:use|using|pass|specify|add|try|with|provide|set)(?: the)? [`'\"]?"
    r"(--(?!help|verbose|debug|trace|stack|full-trace|log|force|yes|fix)[a-z][\w-]{1,39})"
)


def options_wanted_in(said: str) -> list[str]:
    """Those that an error asks for, but for such as only tell more or override a refusal."""
    return re.findall(_WANTED, " ".join(said[:4000].split()))


def complaint_in(said: str) -> str:
    """The first line that finds fault with the command line, from where it does so."""
    for line in said.splitlines()[:200]:
        if re.search(_COMPLAINT, line[:500]):
            return re.sub(r"(?i)^.*?\berror:|\((?:choose from|did you mean).*", "", line[:500])
    return next((line for line in said.splitlines()[:2] if line.lower().startswith("usage:")), "")
