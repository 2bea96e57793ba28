"""Made-up records that move on between two versions of an upstream, and a heal from one to the other."""

import random
import sys
from pathlib import Path

NAMES = "Aster Borage Chervil Dill Endive Fennel Garlic Hyssop Iris Juniper Kale Lovage Mallow Nettle Orache"
PEOPLE = "Ada Bram Cato Dina Emil Faye Gus Hana Ivo Jun Kit Lena Milo Nora Otto"


def records(word, day=0):
    """Each day two of the twelve make way for new ones. A word that ends in `qxz` finds nothing."""
    found = []
    for number in range(2 * day, 0 if word.endswith("qxz") else 12 + 2 * day):
        dice = random.Random(f"{word}{number}")
        found.append(
            {
                "id": dice.randrange(10**5, 10**6),
                "name": f"{NAMES.split()[number % 15]} {word} {dice.choice(NAMES.split()).lower()}",
                "first": dice.choice(PEOPLE.split()),
                "last": dice.choice(NAMES.split()) + "son",
                "price": dice.randrange(5, 90) + dice.randrange(11, 99, 2) / 100,
                "weight": dice.randrange(20, 400),
                "at": dice.randrange(1_600_000_000, 1_700_000_000, 60),
                "is_on": number % 3 != 1,
                "state": ("ready", "packed", "sent")[number % 3],
            }
        )
    return found


class Stockroom:
    def __init__(self, cli, upstream, privacy):
        self.cli, self.upstream, self.privacy = cli, upstream, privacy

    def serve(self, render, day):
        self.upstream.routes["/"] = lambda request: render(records(request.query["q"], day))

    def heal(self, fetch, steps, old, new, day=1):
        """The heal's report. `wanted` is what the old version would give for a call that was never made."""
        self.path = self.cli.adapter(
            f"confidentiality: {self.privacy}\n"
            "args: {word: {type: str, default: seed, positional: true}}\n"
            f"pipeline:\n- {fetch}: $URL/?q=${{{{ args.word }}}}\n" + "".join(f"- {one}\n" for one in steps)
        )
        self.cli.adapter(self.path.read_text(), "shop/before")
        self.serve(old, day)
        self.wanted = self.cli("shop", "before", "bulb").data
        self.serve(old, 0)
        for word in ("root", "herb", "seed"):
            assert self.cli("shop", "items", word).data
        self.serve(new, day)
        self.report = self.cli("heal", "shop", "items").data
        return self.report

    def rows(self, word="bulb"):
        """With the heal's candidate in the adapter's place."""
        self.cli.adapter(Path(self.report["candidate"]["path"]).read_text(), "shop/after")
        return self.cli("shop", "after", word).data

    def is_repaired(self):
        assert self.report["changes"], (self.report["outcome"], self.report["unresolved"])
        assert self.rows() == self.wanted, (self.report["patch"], self.report["unresolved"])
        return True

    def refusals_of(self, patched):
        """What the gate says of an agent that writes this."""
        agent = self.path.with_suffix(".txt")
        agent.write_text(
            f"import json, sys\nopen(json.load(sys.stdin)['candidate']['path'], 'w').write({patched!r})"
        )
        report = self.cli(
            "heal", "shop", "items", "--agent", f"{sys.executable} {agent}", "--allow-unproven"
        ).data
        return report["agent"]["rounds"][0]["refusals"]

    @property
    def unresolved(self):
        return [gap["field"] for gap in self.report["unresolved"]]
