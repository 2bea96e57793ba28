"""Whether upstream turned a request down in a 2xx body."""

import re
from functools import lru_cache

from unicli.adapter.model import Adapter
from unicli.adapter.steps import SAFE_METHODS
from unicli.errors import UnicliError
from unicli.formats.bodies import parse_json
from unicli.hints import Any
from unicli.pipeline.state import Run
from unicli.tuples import NamedTuple

#: These and the other names of keys are as `plain_key` spells them.
FLAGS = ("ok", "success", "isok", "issuccess", "successful", "issuccessful", "succeeded")
#: The keys by which an answer says outright how the request went.
VERDICTS = (*FLAGS, "status", "stat")
_COMPLAINTS = ("error", "errors", "errormessage", "errormessages", "errormsg", "errmsg")
_MESSAGES = (
    "message",
    "msg",
    "reason",
    "detail",
    "info",
    "statusmessage",
    "statusmsg",
    "resultmsg",
    "retmsg",
)
_EXPLANATIONS = (*_MESSAGES, "description", "errordescription")
_ERROR_CODES = ("errcode", "errorcode", "errno")
#: These may as well belong to a record, so they count only in an answer that has no data.
_CODES = (
    *VERDICTS,
    *_ERROR_CODES,
    "result",
    "code",
    "statuscode",
    "resultcode",
    "responsecode",
    "ret",
    "retcode",
)
_WRAPPERS = ("meta", "status", "responsestatus", "response", "result", "header", "head", "json")
_SIGNS = frozenset((*_CODES, *_COMPLAINTS, *_WRAPPERS))
_FAILED = ("error", "fail", "failed", "failure")
_FAILED_STATUS = (
    r"\w*(requestdenied|accessdenied|permissiondenied|badrequest|unauthori[sz]ed|unauthenticated|forbidden"
    r"|(limit|quota)exceeded|ratelimited)|over\w*(limit|quota)|invalid\w+|(?!no)\w*error|notok"
)
_SOUNDS_FAILED = (
    r"(?i)invalid|illegal|denied|unauthori|forbidden|expired|exceeded|missing|required|\bbad\b|\bfail|\berror"
    r"|incorrect|too many|not (allowed|logged)|失败|错误|无效|过期|非法|未登录|频繁"
)
_SOUNDS_WELL = r"(?i)(?<!not )\bsuccess|(?<!不)成功|\bno (\w+ )?(error|result|record|data|match|item)"
_WELL = ("ok", "success", "succeeded", "done", "completed", "running", "pending", "queued")
_NO_COMPLAINT = ("", "0", "ok", "success", "none", "null", "false", "no error")
#: Keys that speak of the exchange and not of its subject, in lower case and without `_`.
_ENVELOPE = (
    r"(err|request|trace|correlation|total|quota|retry|status|api|server)\w*|(req|log)id|doc\w*url"
    r"|(per)?page(size|number|count)?|response(code|time)|(result|ret)(code|msg)"
    r"|ok|success|stat|code|type|messages?|msg|reason|details?|description|info|hint|help|warnings?"
    r"|meta(data)?|extensions|links|pagination|paging|jsonrpc|version|time(stamp)?|took|path|method"
    r"|count|limit|offset|backoff|q|params|parameters"
)
_IDENTITY = r"(?i:id|uuid|name|title|slug|number|sha)|\w+(_id|Id|ID)"
_SOUNDS_LIKE_A_READ = r"(?i)\W*(get|list|search|show|read|fetch|inspect|dump|view|query|find)\b"
_REQUEST_CHANGED = (
    r"(?i)(unknown|unrecogni[sz]ed|unexpected|unsupported|extra)[ _](query |request )?"
    r"(param|field|arg|input|method|action|endpoint|operation|version)|not an? (\w+ )?param"
    r"|\b(missing|required|renamed|moved|deprecated|removed|retired|no longer|instead)\b"
    r"|(query|method|route|endpoint)[ _]?not[ _]?found|cannot query field|exist on type"
)


class Refusal(NamedTuple):
    #: The keys that say so.
    keys: tuple[str, ...]
    #: Upstream's reason, or else the whole answer.
    words: Any
    #: Whether data came with it, as when one field of a GraphQL query fails.
    is_partial: bool
    #: The whole path to each key that says so, which is longer inside a wrapper such as `meta`.
    paths: tuple[tuple[str, ...], ...]


def is_change(run: Run, method: str) -> bool:
    return method not in SAFE_METHODS and run.adapter.effect != "read" and not may_be_a_read(run.adapter)


def may_be_a_read(adapter: Adapter) -> bool:
    """With no declared effect, rows such as a list of failed jobs must not be taken for our own failure."""
    return not adapter.declared_effect and any(
        re.match(_SOUNDS_LIKE_A_READ, words) for words in (adapter.description, adapter.command)
    )


def refusal_in(answer: Any, *, to_change: bool = False, depth: int = 2) -> Refusal | None:
    """How a parsed answer says that the request failed. A record, such as a failed job's, is data."""
    if not isinstance(answer, dict) or _SIGNS.isdisjoint(map(plain_key, answer)):
        return None
    said = {
        key: str(answer[key]).lower()
        for key in _keys(answer, VERDICTS)
        if isinstance(answer[key], str | bool)
    }
    denials = [key for key in _keys(said, FLAGS) if said[key] == "false"]
    failures = [key for key in said if plain_key(key) not in FLAGS and said[key] in _FAILED]
    if not denials and not failures and any(word in ("true", *_WELL) for word in said.values()):
        return None
    explanations = [words for key in _keys(answer, _EXPLANATIONS) if (words := _words(answer[key]))]
    complaints = [key for key in _keys(answer, _COMPLAINTS) if _is_complaint(answer[key], bool(explanations))]
    words = "; ".join(dict.fromkeys(filter(None, [*(_words(answer[k]) for k in complaints), *explanations])))
    if not (keys := (*denials, *failures, *complaints)):
        return _refusal_by_code(answer, words) or _wrapped_refusal(answer, to_change, depth)
    content, status = _content(answer), next((said[key] for key in _keys(said, ("status",))), "")
    if not (to_change and denials) and _is_record(content, status, bool(words)):
        return None
    has_data = any(isinstance(value, list | dict) for value in content.values())
    # In JSend, the `data` of a `fail` holds its reasons.
    is_outright = denials or status == "fail" or (failures and (words or to_change))
    return Refusal(keys, words or answer, has_data and not is_outright, tuple((key,) for key in keys))


def _refusal_by_code(answer: dict[str, Any], words: str) -> Refusal | None:
    message = "; ".join(filter(None, (_words(answer[key]) for key in _keys(answer, _MESSAGES))))
    codes = [key for key in _keys(answer, _CODES) if isinstance(answer[key], str | int)]
    keys = tuple(key for key in codes if _is_failing_code(plain_key(key), str(answer[key]), message))
    if not keys or _content(answer).keys() - codes or re.search(_SOUNDS_WELL, message):
        return None
    return Refusal(keys, words or answer, False, tuple((key,) for key in keys))


def _is_failing_code(name: str, code: str, message: str) -> bool:
    """Success may be 0, 1, 200 or 10000, so of a number that is unlike HTTP's, the message decides."""
    if name in FLAGS or code == "False":  # without a message, `success: 0` may be a count
        return code in ("0", "False") and bool(message) and name in VERDICTS
    if not (code.isascii() and code.removeprefix("-").isdecimal()):
        word = plain_key(code[:60])
        return bool(re.fullmatch(_FAILED_STATUS, word, re.ASCII) or (message and word in _FAILED))
    if not code.strip("0"):
        return name == "status" and bool(message and re.search(_SOUNDS_FAILED, message))
    if len(code) == 3 and code[0] == "2":
        return False
    return name in _ERROR_CODES or bool(
        message and (re.fullmatch(r"-\d+|[45]\d\d(\d{2,})?", code) or re.search(_SOUNDS_FAILED, message))
    )


def _wrapped_refusal(answer: dict[str, Any], to_change: bool, depth: int) -> Refusal | None:
    for key in _keys(answer, _WRAPPERS) if depth else ():
        inner = refusal_in(answer[key], to_change=to_change, depth=depth - 1)
        if inner and not inner.is_partial and _content(answer).keys() <= {key}:
            return inner._replace(keys=(key,), paths=tuple((key, *path) for path in inner.paths))
    return None


@lru_cache(1024)
def plain_key(key: object) -> str:
    return str(key).lower().replace("_", "").replace("-", "").replace(" ", "")


def _keys(answer: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    return [key for key in answer if plain_key(key) in names]


def _content(answer: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in answer.items() if not is_envelope(key) and _is_filled(value)}


def blames_the_request(words: str) -> bool:
    """Whether upstream finds fault with the request's form, which a patch may cure."""
    return re.search(_REQUEST_CHANGED, words) is not None


def as_object(text: str) -> Any:
    """The JSON object that the text is, or an empty one."""
    try:
        return parse_json(text, "upstream") if text.lstrip().startswith("{") else {}
    except UnicliError:
        return {}


def is_envelope(key: str) -> bool:
    return re.fullmatch(_ENVELOPE, plain_key(key)) is not None


def is_identity(key: str) -> bool:
    return re.fullmatch(_IDENTITY, key) is not None and not is_envelope(key)


def _is_record(content: dict[str, Any], status: str, has_reason: bool) -> bool:
    """An id beside nothing but a reason only echoes the request, as in JSON-RPC."""
    if any(map(is_identity, content)):
        return len(content) > 1 or bool(status) or not has_reason
    facts = sum(not isinstance(value, list | dict) for value in content.values())
    return facts >= (1 if status in ("failed", "failure") else 3)


def _is_complaint(value: Any, is_explained: bool) -> bool:
    """A bare number may be a count of errors, or a margin."""
    return value is True or bool(_words(value)) or (type(value) is int and value != 0 and is_explained)


def _words(value: Any, depth: int = 4) -> str:
    if isinstance(value, str):
        return "" if value.strip().lower() in _NO_COMPLAINT else value
    if not depth or not isinstance(value, list | dict):
        return ""
    if isinstance(value, dict):
        value = [value[key] for key in _keys(value, _EXPLANATIONS) if value[key]] or list(value.values())
    return "; ".join(filter(None, (_words(part, depth - 1) for part in value[:5])))


def _is_filled(value: Any, depth: int = 4) -> bool:
    if isinstance(value, dict) and depth:
        return any(_is_filled(member, depth - 1) for member in value.values())
    return bool(value)
