"""`init` from an OpenAPI document and from a HAR file, at their usual size and at ten times that."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from bench import BARE, HERE, restore
from upstream import body

sys.path.append(str(HERE.parents[1] / "tests"))

import har


def openapi(url, operations):
    paths, schemas = {}, {}
    for number in range(operations):
        fields = {
            f"field{one}": {"type": "string", "description": f"Field {one} of record {number}"}
            for one in range(12)
        }
        schemas[f"Record{number}"] = {"type": "object", "properties": fields}
        rows = {"type": "array", "items": {"$ref": f"#/components/schemas/Record{number}"}}
        paths[f"/records{number}"] = {
            "get": {
                "operationId": f"list{number}",
                "parameters": [{"name": "q", "in": "query", "schema": {"type": "string"}}],
                "responses": {"200": {"content": {"application/json": {"schema": rows}}}},
            }
        }
    return {"openapi": "3.1.0", "servers": [{"url": url}], "paths": paths, "components": {"schemas": schemas}}


def write_documents(folder, url, count):
    document = openapi(url, count)
    (folder / "api.json").write_text(json.dumps(document), encoding="utf-8")
    (folder / "api.yaml").write_text(yaml.safe_dump(document), encoding="utf-8")
    answers = (json.loads(body("json", 50, number, False)) for number in range(count))
    entries = (har.entry(f"{url}/list{number}", answer) for number, answer in enumerate(answers))
    har.write(folder / "traffic.har", *entries)


def documents(bench):
    """MCP is left out, since its `init` takes neither kind of file."""
    own = bench.another("documents")
    own.adapter("bench/rows", "pipeline: []")
    kept = shutil.copytree(own.home / ".unicli", own.home / "kept")

    def timed(name, option, file, *words, **arguments):
        path = str(own.home / file)
        command = ("init", "shop", "rows", f"--{option}", path, *words, "-f", "json")
        yield name, "cli", own.cli(*command, before=lambda: restore(kept, own.home)), BARE, None
        arguments |= {"site": "shop", "command": "rows", option: path}
        yield name, "python", own.warm("python", "init", arguments, kept=kept), BARE, None

    for count in (400, 4_000):
        # In a process of its own, since each timed command would inherit this one's peak memory.
        subprocess.run([sys.executable, __file__, own.home, own.url, str(count)], check=True)
        for kind in ("json", "yaml"):
            name = f"init from OpenAPI as {kind}, {count:,} operations"
            yield from timed(name, "openapi", f"api.{kind}", "--operation", "list7", operations=["list7"])
        yield from timed(f"init from a HAR file, {count:,} requests", "har", "traffic.har")


if __name__ == "__main__":
    write_documents(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
