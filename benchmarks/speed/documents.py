"""`init` from an OpenAPI document and from a HAR file, at their usual size and at ten times that."""

import json
import shutil

import yaml
from bench import restore
from upstream import body

BARE = "python -c pass"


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


def har(url, requests):
    entries = [
        {
            "request": {"method": "GET", "url": f"{url}/list{number}", "headers": []},
            "response": {
                "status": 200,
                "content": {"mimeType": "application/json", "text": body("json", 50, number, False)},
            },
        }
        for number in range(requests)
    ]
    return {"log": {"entries": entries}}


def documents(bench):
    """MCP is left out, since its `init` takes neither kind of file."""
    own = bench.another("documents")
    own.adapter("bench/rows", "pipeline: []")
    kept = shutil.copytree(own.home / ".unicli", own.home / "kept")

    def timed(name, option, path, *words, **arguments):
        command = ("init", "shop", "rows", f"--{option}", path, *words, "-f", "json")
        yield name, "cli", own.cli(*command, before=lambda: restore(kept, own.home)), BARE, None
        arguments |= {"site": "shop", "command": "rows", option: path}
        yield name, "python", own.warm("python", "init", arguments, kept=kept), BARE, None

    for count in (400, 4_000):
        for kind, dump in (("json", json.dumps), ("yaml", yaml.safe_dump)):
            path = own.write(f"api.{kind}", dump(openapi(own.url, count)))
            name = f"init from OpenAPI as {kind}, {count:,} operations"
            yield from timed(name, "openapi", path, "--operation", "list7", operations=["list7"])
        path = own.write("traffic.har", json.dumps(har(own.url, count)))
        yield from timed(f"init from a HAR file, {count:,} requests", "har", path)
