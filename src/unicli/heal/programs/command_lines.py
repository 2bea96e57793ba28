"""Command lines that may have replaced one, from a program's complaint and its help."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from unicli.heal.endpoints.probes import actions_in
from unicli.heal.renames import closest, mentions, offered_in
from unicli.pipeline.usage import complaint_in, options_wanted_in
from unicli.template.syntax import OPEN
from unicli.values.words import standard_words

_OPTION = r"(?<![\w-])--?[A-Za-z][\w-]{0,39}"
_ADVICE = (
    r"(?i)did you mean|maybe you meant|similar|instead|\buse\b|renamed|replaced|possible options|perhaps"
    r"|could match"
)
_SAME_COMMANDS = (("list", "ls"), ("show", "view", "info", "get", "inspect", "describe"), ("search", "find"))
#: Beside the words that make a request an action.
_CHANGES = re.compile("clean|fix|format|fmt|init|install|uninstall|prune|rm|push|sync|set")
#: No other option is ever dropped, since it may be all that keeps the program from making changes.
_ABOUT_LOOKS = re.compile(
    r"(?i)\b(colou?rs?|ansi|emoji|progress|banner|pager|pretty|indent|width|json|quiet|silent)\b"
)
_REFUSED_VALUE = "(?i)invalid (value|choice)|unknown (json )?(field|column)"
_ABOUT_FORM = r"^--.*(format|formatter|output|reporter)$"
_NO_COMMANDS = 99


class Rewrite(NamedTuple):
    words: list[str]
    evidence: str
    #: The name that was replaced and its successor, if that is all.
    renamed: tuple[str, str] = ("", "")
    #: Why it may mean something else, even if it gives the remembered rows.
    doubt: str = ""


def names_in(words: Sequence[str]) -> list[str]:
    """The options, subcommands, values and fields that the adapter itself spells."""
    fixed = (word.partition(OPEN)[0] for word in words if not re.search(r"\s", word.partition(OPEN)[0]))
    return [
        name for word in fixed for name in re.split("[=,:]", word) if re.fullmatch(r"-*[A-Za-z][\w-]*", name)
    ]


def blamed_in(said: str, words: Sequence[str]) -> str:
    complaint = complaint_in(said)
    # Go's own parser names every option with one dash, and others leave out a negation.
    found = {
        one: mentions(complaint, one)
        or mentions(complaint, one.replace("--", "-"))
        or mentions(complaint, one.replace("--no-", "--"))
        for one in names_in(words)
    }
    places = {name: one.start() for name, one in found.items() if one}
    ranked = sorted(places, key=places.__getitem__)
    if re.search(_REFUSED_VALUE, complaint):
        ranked.sort(key=lambda name: name.startswith("-"))
    return "" if complaint.lower().startswith("usage:") else next(iter(ranked), "")


def with_name(words: Sequence[str], old: str, new: str, evidence: str) -> Rewrite:
    def changed(word: str) -> str:
        fixed, opening, rest = word.partition(OPEN)
        return re.sub(rf"(?<![^=,:]){re.escape(old)}(?![^=,:])", new, fixed) + opening + rest

    return Rewrite(list(map(changed, words)), evidence, (old, new))


def entries_of(help_text: str) -> dict[str, str]:
    """Each option and subcommand of a help text, with what is said of it."""
    entries: dict[str, str] = {}
    names: list[str] = []
    #: The least indent of a subcommand here. Positional arguments are none, but may have some under them.
    indent = _NO_COMMANDS
    for line in help_text.splitlines()[:3000]:
        command = re.match(r"(\s{1,6})([a-z][\w-]{1,29})(?:[,:]|\s{2}|$)", line)
        if line[:1].strip():
            heading = line.lower()
            names, indent = [], 1 if "commands" in heading else 3 if "positional" in heading else _NO_COMMANDS
        elif re.match(r"\s{1,8}-", line):
            names = re.findall(_OPTION, re.split(r"\s{2}", line.strip())[0])
        elif command and len(command[1]) >= indent:
            names = [command[2]]
        for name in names:
            entries[name] = f"{entries.get(name, '')} {line.strip()}"
    return entries


def rewrites(words: Sequence[str], said: str, help_text: str, form: str = "") -> Iterator[Rewrite]:
    """The best supported first. `form` is how the adapter parses the output."""
    entries = entries_of(help_text)
    if old := blamed_in(said, words):
        yield from _respelled(words, old, entries)
        yield from _successors(words, old, said, entries, form)
        yield from _without(words, old) if len(entries) > 2 and old not in entries else ()
    else:
        yield from _as_asked(words, said, entries)


def up_to_date(rewrite: Rewrite, help_text: str) -> Rewrite:
    """A program names one fault at a time, but its help shows which other options have been renamed."""
    entries = entries_of(help_text)
    for old in names_in(rewrite.words):
        if old.startswith("--") and not mentions(help_text, old):
            for new in islice(_successors(rewrite.words, old, "", entries), 1):
                rewrite = rewrite._replace(words=new.words, evidence=f"{rewrite.evidence} {new.evidence}")
    return rewrite


def _without(words: Sequence[str], old: str) -> Iterator[Rewrite]:
    """What a flag asked for may have become the default. A word after it might be its value."""
    for at, (word, following) in enumerate(pairwise([*words, "-"])):
        is_whole = word.startswith(f"{old}=") or (word == old and following.startswith(("-", OPEN)))
        if old.startswith("--") and _ABOUT_LOOKS.search(old) and is_whole and OPEN not in word:
            doubt = f"`{old}` is dropped, which is wrong if it kept some rows out."
            yield Rewrite(
                [*words[:at], *words[at + 1 :]], f"Nothing takes the place of `{old}`.", doubt=doubt
            )


def _replaced(words: Sequence[str], old: str, count: int, new: Sequence[str], evidence: str) -> Rewrite:
    """`count` words from `old` on, where `--name=value` counts as two."""
    at = next(n for n, word in enumerate(words) if old in names_in([word]))
    return Rewrite([*words[:at], *new, *words[at + count - words[at].startswith(f"{old}=") :]], evidence)


def _value_of(words: Sequence[str], option: str) -> str:
    """If the adapter spells it out."""
    found = re.search(rf"(?:^|\0){re.escape(option)}[=\0](\w[\w-]*)(?:\0|$)", "\0".join(words))
    return found[1] if found else ""


def _respelled(words: Sequence[str], old: str, entries: Mapping[str, str]) -> Iterator[Rewrite]:
    """The same words in other roles: an option, its value, a subcommand, or a group of subcommands."""
    name, value = old.lstrip("-"), _value_of(words, old)
    ways: list[tuple[int, list[str]]] = []
    if f"{old}={value}" in words and _is_a_flag(old, entries) and old in entries:
        is_on, is_off = value in ("y", "yes", "true", "1"), value in ("n", "no", "false", "0")
        ways += [(2, [old])] * is_on + [(2, [f"--no-{name}"])] * (is_off and f"--no-{name}" in entries)
    leads = old in words and not any(one.startswith("-") for one in words[: words.index(old)])
    if leads and old not in entries and len(name) > 2:
        ways += [(1, [one]) for one in (name, f"--{name}") if one in entries and not value]
        parts = re.split("[-_]", old)
        groups = [one for one in (parts[::-1], parts) if len(one) == 2 and one[0] in entries]
        ways += [(1, one) for one in groups if old.replace("_", "-") not in entries]
    for count, new in ways:
        if all(_only_reads(one) and _only_reads(one.lstrip("-")) for one in new):
            yield _replaced(words, old, count, new, f"By the help, `{old}` is now `{' '.join(new)}`.")


def _as_a_format(words: Sequence[str], old: str, entries: Mapping[str, str], form: str) -> Iterator[Rewrite]:
    """`--json` and `--format json` may each take the other's place."""
    value, name = _value_of(words, old), old.lstrip("-")
    has_value = bool(value) and (value.startswith(form or "\0") or re.search(_ABOUT_FORM, old))
    if old.startswith("--no-") or not (has_value or old in words):
        return
    count, wanted = (2, [value]) if has_value else (1, [name, name.rpartition("-")[2]])
    for one in [form] if name == form[:1] else [one for one in wanted if len(one) > 2]:
        listing = (
            new for new in entries if re.search(_ABOUT_FORM, new) and mentions(entries[new].lower(), one)
        )
        ways = [[new, one] for new in listing] + [[f"--{one}"]] * (f"--{one}" in entries)
        for new in (way for way in ways if way[0] not in names_in(words) and _only_reads(f"--{one}")):
            yield _replaced(words, old, count, new, f"`{one}` is now asked for with `{new[0]}`.")


def _successors(
    words: Sequence[str], old: str, said: str, entries: Mapping[str, str], form: str = ""
) -> Iterator[Rewrite]:
    advice = re.search(_ADVICE, said)
    advised = said[advice.start() :].partition("sage:")[0] if advice else ""
    is_option = old.startswith("-")
    listed = [one for one in entries if one.startswith("-") == is_option]
    if is_option:
        offered = [one for one in re.findall(_OPTION, advised) if one not in ("--help", "-h")][:3]
    else:
        quoted = re.findall(r"""(?m)(?:[`'"]|^\s+)([a-z][\w-]{1,29})(?:[`'"]|$)""", advised)
        offered = [*_alike(old, [*offered_in(said), *quoted, *said.split()]), *quoted[: len(quoted) == 1]]
        offered += [form] * bool(form and re.search(_REFUSED_VALUE, said) and mentions(said, form))

    def named(source: str, names: Sequence[str]) -> Iterator[Rewrite]:
        for new in (one for one in names if one.startswith("--no-") or not old.startswith("--no-")):
            if new not in names_in(words) and re.fullmatch(r"[\w-]{2,40}", new) and _only_reads(new):
                yield with_name(words, old, new, f"The program's {source} offers `{new}` for `{old}`.")

    formats = [*_as_a_format(words, old, entries, form)] if is_option else []
    yield from named("error", offered)
    yield from named("help", [one for one in listed if is_option and mentions(entries[one], old)][-1:])
    # A value that has the whole of the old name says more than an option that has a part of it.
    yield from (one for one in formats if old.lstrip("-") in one.words)
    yield from named("help", _alike(old, listed))
    yield from (one for one in formats if old.lstrip("-") not in one.words)
    if old.startswith("--no-"):
        yield from named("help", [one for one in listed if mentions(entries[one].lower(), old[5:])])


def _as_asked(words: Sequence[str], said: str, entries: Mapping[str, str]) -> Iterator[Rewrite]:
    """An error that blames no word may miss what an unlisted option used to give it, or ask for a flag."""
    for old, value in pairwise(words):
        if re.fullmatch(_OPTION, old) and old not in entries and not value.startswith(("-", OPEN)):
            for new in (one for one in entries if one.startswith("--") and not _is_a_flag(one, entries)):
                if new not in words and mentions(said, new[2:]) and _only_reads(new):
                    yield with_name(
                        words, old, new, f"`{old}` has left the help, and the error is about `{new}`."
                    )
    for name in options_wanted_in(said):
        if name not in words and _is_a_flag(name, entries) and _only_reads(name):
            yield _with_flag(words, name, f"The program's error asks for `{name}`.")


def for_help_on(command: str, help_text: str) -> list[str]:
    """The subcommand is only a guess, so it is asked for its help in no other way than the program says."""
    if re.search(r"(?i)command\W{0,2} (--help|-h)\b", help_text):
        return [command, "--help"]
    return ["help", command] * ("help" in entries_of(help_text))


def with_a_subcommand(words: Sequence[str], help_text: str, purpose: str, form: str) -> Iterator[Rewrite]:
    """A program that did one thing may now do several. `purpose` is what the adapter says of itself."""
    commands = {name: said for name, said in entries_of(help_text).items() if not name.startswith("-")}
    if commands.keys().isdisjoint(words) and (not words or words[0].startswith(("-", OPEN))):
        meant = {
            word for one in f"{purpose} check list".split() for word in standard_words(one) if len(word) > 3
        }

        def support(name: str) -> int:
            said = {word for one in commands[name].split() for word in standard_words(one)}
            signs = 2 * ("default" in said) + 4 * (form in said.intersection(("json", "csv")))
            return len(meant & said) + (name in meant) + (name == "check") + signs

        for name in sorted(
            filter(_only_reads, commands.keys() - {"help"}), key=lambda one: (-support(one), one)
        ):
            evidence = f"The program now wants a subcommand, and its help lists `{name}`."
            yield from [Rewrite([name, *words], evidence)] * bool(support(name))


def with_more_output(
    words: Sequence[str], help_text: str, lost: Sequence[str], *, may_try: bool
) -> Iterator[Rewrite]:
    """Flags that take no value, and are named for a lost field. With a trial, any that may give more."""
    for name, said in (entries := entries_of(help_text)).items():
        adds = re.sub("^--((with|show|include)-)?", "", name).replace("-", "_") in lost
        if may_try:
            adds |= name in ("--long", "--all", "--full", "--verbose") or any(mentions(said, n) for n in lost)
        if (
            adds
            and name not in words
            and "--no-" not in name
            and _is_a_flag(name, entries)
            and _only_reads(name)
        ):
            yield _with_flag(words, name, f"`{lost[0]}` now has to be asked for.")


def _is_a_flag(name: str, entries: Mapping[str, str]) -> bool:
    return name.startswith("--") and not re.search(rf"{name}[ =]([<\[{{]|[A-Z]{{2}})", entries.get(name, ""))


def _with_flag(words: Sequence[str], name: str, evidence: str) -> Rewrite:
    at = next((n for n, word in enumerate(words) if word.startswith(("-", OPEN))), len(words))
    return Rewrite([*words[:at], name, *words[at:]], evidence)


def _alike(old: str, names: Sequence[str]) -> list[str]:
    same = [one for group in _SAME_COMMANDS if old in group for one in group if one in names]
    if old.startswith("--no-"):  # That both are negations makes them no more alike.
        negated = [one[5:] for one in names if one.startswith("--no-")]
        return [f"--no-{one}" for one in closest(old[5:], negated)[:3]]
    return [*same, *closest(old, names)[:3]]


def _only_reads(name: str) -> bool:
    is_a_change = _CHANGES.fullmatch(name) or re.search(r"^-.*\b(fix|write|force|in-place)\b", name)
    return not is_a_change and not actions_in(f"/{name}", "")
