"""The benchmark's upstream, in a process of its own. It prints its port, and ends when its input closes.

`/KIND?n=ROWS` gives that many rows. With `&drifts=1` the answer changes shape after `/drift?on=1`, and
with `&moves=1` the first row's score changes with each request. `/paged` gives them 20 at a time.
"""

import asyncio
import json
import sys
from functools import cache
from urllib.parse import parse_qsl, urlsplit

WORDS = (
    "amber",
    "basalt",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "garnet",
    "harbor",
    "indigo",
    "juniper",
    "kelp",
)
state = {"drifted": False, "connections": 0, "moves": 0}


def record(number, seed):
    word = WORDS[number % len(WORDS)]
    return {
        "id": number,
        "title": f"The {word} report, part {number}{seed}",
        "score": number * 7 % 500,
        "author": {"name": f"{word}{number % 97}"} if number % 10 else None,
        "tags": [word, WORDS[number * 3 % len(WORDS)]],
        "url": f"https://example.org/{word}/{number}",
    }


@cache
def body(kind, count, seed, drifted):
    rows = [record(number, seed) for number in range(1, count + 1)]
    if kind == "json":
        text = json.dumps({"data": {"items": rows}})
        return text.replace('"title"', '"headline"') if drifted else text
    if kind == "html":
        card = (
            '<li class="story"><h2 class="title"><a href="{url}">{title}</a></h2>'
            '<p>About {tags[0]} and {tags[1]}. <b class="score">{score} points</b></p></li>'
        )
        text = f"<title>Stories</title><main><ul>{''.join(card.format(**row) for row in rows)}</ul></main>"
        return text.replace('"score"', '"votes"') if drifted else text
    entry = "<item><title>{title}</title><link>{url}</link><description>On {tags[0]}</description></item>"
    return f"<rss><channel>{''.join(entry.format(**row) for row in rows)}</channel></rss>"


@cache
def page(after, count):
    rows = [record(number, "") for number in range(after + 1, min(after + 20, count) + 1)]
    return json.dumps({"data": {"items": rows}, "next": after + 20 if after + 20 < count else None})


async def answer(target):
    url = urlsplit(target)
    query = dict(parse_qsl(url.query))
    if url.path == "/drift":
        state["drifted"] = query["on"] == "1"
    if url.path in ("/drift", "/state"):
        return "application/json", json.dumps(state)
    if url.path == "/slow":
        await asyncio.sleep(0.05)
        return "application/json", json.dumps(record(int(query["id"]), ""))
    if url.path == "/paged":
        await asyncio.sleep(float(query["wait"]))
        return "application/json", page(int(query.get("after", 0)), int(query["n"]))
    drifted = state["drifted"] and "drifts" in query
    text = body(url.path[1:], int(query["n"]), query.get("q", ""), drifted)
    if "moves" in query:
        state["moves"] += 1
        text = text.replace('"score": 7,', f'"score": {7 + state["moves"]},', 1)
    return {"/json": "application/json", "/html": "text/html"}.get(url.path, "application/rss+xml"), text


async def serve(reader, writer):
    state["connections"] += 1
    try:
        while request := await reader.readuntil(b"\r\n\r\n"):
            target = request.split()[1].decode()
            kind, text = ("text/plain", "") if target == "/favicon.ico" else await answer(target)
            content = text.encode()
            head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(content)}\r\n\r\n"
            writer.write(head.encode() + content)
            await writer.drain()
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=256)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
