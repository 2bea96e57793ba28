import pytest

from unicli.formats.blocks import BLOCK_BYTES
from unicli.storage.secrets import Secrets
from unicli.world.base import Call, Reply
from unicli.world.spotting import Spotter

TOKEN = "k3Jx9QpL72vRt8ZmW4bN"


@pytest.mark.parametrize("name", ["access_TOKEN", "form_key"])
def test_a_token_is_found_wherever_it_stands_in_a_long_reply(name):
    for place in (0, *range(BLOCK_BYTES - 20, BLOCK_BYTES + 2), 3 * BLOCK_BYTES):
        body = f'{" " * place}{{"{name}": "{TOKEN}"}}'.encode().ljust(2 * BLOCK_BYTES)
        Spotter(secrets := Secrets()).reply(Call("http", "GET", "http://localhost/"), Reply(200, body))
        assert TOKEN.encode() not in secrets.mask_data(body)
