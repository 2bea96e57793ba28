"""The part of an answer that a brief has room for, whatever its format."""

import re
from typing import Any

from unicli.errors import UnicliError
from unicli.formats.bodies import decode_body
from unicli.heal.excerpts import (
    View,
    cut,
    data_in,
    short_data,
    short_text,
)
from unicli.heal.page_excerpts import PageExcerpt
from unicli.world.base import Reply

SHOWN_ROWS = 3


def short_answer(reply: Reply, view: View, room: int) -> str:
    """A body of any format."""
    try:
        text = decode_body(reply.body, reply.header("content-type"))
        if "javascript" in reply.header("content-type") and len(text) > room:
            paths = re.findall(r"""["'`]([\w./${}?=&-]{0,80}/[\w./${}?=&-]{2,120})["'`]""", text)
            return short_text(f"The paths in this script: {' '.join(dict.fromkeys(paths))}", view, room)
        return shortened(text if (data := data_in(text)) is None else data, view, room, reply.status >= 400)
    except UnicliError as error:
        return error.message[:200]


def shortened(data: Any, view: View, room: int, is_an_error: bool = False) -> str:
    if is_an_error:  # It has no rows, and may list what upstream would accept.
        view = view._replace(rows=max(view.rows, SHOWN_ROWS))
    if not isinstance(data, str):
        return short_data(data, view, room)
    if is_html(data):
        return PageExcerpt(data, view).markup(room)
    if view.rows == 1:  # Any line may be a row. The first may be the headings.
        head, second, rest = [*data[: room + 4096].split("\n", 2), "", ""][:3]
        later = view._replace(has_values=False)
        return cut(short_text(f"{head}\n{second}\n", view, 300) + short_text(rest, later, 300), room).strip()
    return short_text(data, view, room)


def is_html(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<")
