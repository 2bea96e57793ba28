"""Searching a long body a block at a time, which stays in the processor's cache."""

from collections.abc import Iterator

BLOCK_BYTES = 128 * 1024


def translated_blocks(body: bytes, table: bytes, overlap: int) -> Iterator[bytes]:
    """Each has been through `bytes.translate`, and runs `overlap` bytes into the next."""
    if len(body) <= BLOCK_BYTES:
        return iter([body.translate(table)])
    import stringzilla

    starts = range(0, len(body), BLOCK_BYTES)
    return (stringzilla.translate(body[start : start + BLOCK_BYTES + overlap], table) for start in starts)
