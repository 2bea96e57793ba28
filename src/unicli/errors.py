"""Typed failures. The type decides the code, the exit status and the remedy; the text never does.

The docstring of each kind of failure is its cause in docs/errors.md.
"""

from unicli.hints import Any

KeyPath = tuple[str | int, ...]


class UnicliError(Exception):
    """A failure that can be put in an envelope.

    `at` is the key path of the part of the adapter at fault, such as `("pipeline", 2, "map", "title")`.
    Other keywords, such as `expected` and `found`, become fields of the envelope's `error`. `found` may be
    any value of any size: the runner masks it and cuts it down to a sample.
    """

    code = "internal_error"
    exit_code = 1
    retryable = False
    #: Whether a change upstream can cause this, so that editing the adapter may cure it.
    drift = False
    suggestion = "This is a fault in unicli. Please report it, with the command that caused it."

    def __init__(
        self,
        message: str,
        *,
        suggestion: str | None = None,
        at: KeyPath = (),
        exit_code: int | None = None,
        retryable: bool | None = None,
        **details: Any,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.at = at
        self.details = details
        self.command = ""
        self.meta: dict[str, Any] = {}
        self.next_actions: list[dict[str, Any]] = []
        if suggestion is not None:
            self.suggestion = suggestion
        if exit_code is not None:
            self.exit_code = exit_code
        if retryable is not None:
            self.retryable = retryable

    def __str__(self) -> str:
        return self.message

    def __copy__(self) -> "UnicliError":
        """Each run that meets a shared failure adds its own position to it."""
        twin = type(self).__new__(type(self), self.message)
        twin.__dict__.update(self.__dict__, details=dict(self.details))
        return twin

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "message": self.message,
            **{key: value for key, value in self.details.items() if value is not None},
            "suggestion": self.suggestion,
            "retryable": self.retryable,
            "alternatives": self.details.get("alternatives", []),
            "exit_code": self.exit_code,
        }


class InvalidInput(UnicliError):
    """An argument or a flag is wrong, or a value cannot be put safely in its place."""

    code = "invalid_input"
    exit_code = 2
    suggestion = "Correct the input and run the command again."


class RejectedValue(InvalidInput):
    """Upstream answers 400 or 422 and blames a value of yours. `error.argument` names it."""


class UnknownRecord(UnicliError):
    """A run, session or eval that you named does not exist."""

    code = "not_found"
    exit_code = 2
    suggestion = "List the existing ones and pick a name from there."


class Conflict(UnicliError):
    """Something else changed the same file first."""

    code = "conflict"
    exit_code = 78
    suggestion = "Something else changed this in the meantime. Look at its present state first."


class StorageError(UnicliError):
    """A file cannot be read or written."""

    code = "storage_error"
    exit_code = 74
    suggestion = "Check the file that is named, its permissions and the free disk space."


class Interrupted(UnicliError):
    """The call got Ctrl-C or SIGTERM."""

    code = "interrupted"
    exit_code = 130
    suggestion = "Run the command again when you are ready."


class ConfigError(UnicliError):
    """A program is missing, a setting is wrong, or `retry` stands where it is not allowed."""

    code = "config_error"
    exit_code = 78
    suggestion = "Fix the setting or install what is missing."


class AdapterInvalid(ConfigError):
    """The adapter cannot be loaded."""

    code = "adapter_schema_invalid"
    suggestion = "Fix the adapter file at the position given, then run `unicli lint`."


class SiteMetadataInvalid(AdapterInvalid):
    """The site's `_site.json` cannot be loaded."""

    code = "adapter_metadata_invalid"
    suggestion = "Make the site's _site.json a JSON object, or remove it."


class UnknownAction(AdapterInvalid):
    """The adapter names a step that does not exist."""

    code = "unknown_action"


class Quarantined(ConfigError):
    """The command is quarantined."""

    code = "quarantined"
    suggestion = "Fix the adapter, then lift the quarantine with `unicli quarantine lift`."


class ProviderUnavailable(UnicliError):
    """There is no browser, or the step needs a provider that is not included."""

    code = "provider_unavailable"
    exit_code = 69
    suggestion = "Set up the provider that is named; `unicli doctor` checks what is there."


class AuthRequired(UnicliError):
    """Upstream answers 401 or 403 or shows a login page, or credentials are missing."""

    code = "auth_required"
    exit_code = 77
    suggestion = "Log in to the site, then run the command again."


class ChallengeRequired(AuthRequired):
    """Upstream shows a bot check."""

    code = "challenge_required"
    suggestion = "The site asks for a human check. Pass it in a browser, then run the command again."


class PermissionDenied(UnicliError):
    """The permission profile or a rule refuses the call."""

    code = "permission_denied"
    exit_code = 77
    suggestion = "Approve the call with --yes if you mean it."


class OutOfScope(PermissionDenied):
    """A request was stopped before it was sent, because of where it would go or what it would do."""

    suggestion = "Name the origin in the adapter if it is meant to be reached."


class QuotaExhausted(UnicliError):
    """Upstream answers 402, or says in a 400 or 403 that a quota is used up."""

    code = "quota_exhausted"
    exit_code = 78
    suggestion = "The account's quota is used up. Top it up or wait for it to be reset."


class RateLimited(UnicliError):
    """Upstream answers 429, or names a rate limit in the headers, code or words of a refusal."""

    code = "rate_limited"
    exit_code = 75
    retryable = True
    suggestion = "Wait, then run the command again."


class NetworkError(UnicliError):
    """No whole answer came: no connection, a timeout, a bad certificate, a dead proxy or a redirect loop."""

    code = "network_error"
    exit_code = 75
    retryable = True
    suggestion = "Check the connection and any proxy settings, then run the command again."


class UpstreamError(UnicliError):
    """Upstream answers 5xx or 451, or a program failed."""

    code = "upstream_error"
    exit_code = 69
    suggestion = "The service or program failed on its side. Read its message, and try again later."


class LimitExceeded(UnicliError):
    """The call went past a limit on time, memory, nesting, requests or passes."""

    code = "limit_exceeded"
    suggestion = "Ask for less at a time."


class ResponseTooLarge(LimitExceeded):
    """A body, once decompressed, or a program's output is over its limit."""

    code = "response_too_large"


class ReplayMiss(UnicliError):
    """A replay makes a request that the recording does not hold."""

    code = "replay_miss"
    suggestion = "The recording does not hold this request. Replay with --live, or record the call again."


class ProviderReportedFailure(UnicliError):
    """A 2xx answer turns the request down. In a write, every change was turned down."""

    code = "provider_reported_failure"
    suggestion = "The service answered, but says that it turned the request down. Read its reason."


class PartialMutation(ProviderReportedFailure):
    """Some of a write's changes were made, and some were turned down."""

    code = "partial_mutation"
    suggestion = "Some changes were made. Repeat only those listed under mutation_receipts.failed."


class OutcomeAmbiguous(UnicliError):
    """A change was sent, and then the connection failed or the call was interrupted."""

    code = "operation_outcome_ambiguous"
    suggestion = "The change may have been made. Check before you run the command again."


class AdapterError(UnicliError):
    """The adapter is at fault, and no more specific code fits."""

    code = "adapter_error"
    suggestion = "Fix the adapter at the position given."


class Drift(UnicliError):
    """Base of the failures that a change upstream can cause."""

    drift = True
    suggestion = "If this used to work, let `heal` propose a patch. Or edit the adapter, and run `repair`."


class ExpectationFailed(Drift):
    """An `assert` or an expression did not hold for the data that it met."""

    code = "adapter_error"


class NotFound(Drift):
    """Upstream answers 404 or 410."""

    code = "not_found"
    exit_code = 66
    suggestion = "Check the arguments. If they are right, the endpoint may have moved: try `heal`."


class ApiError(Drift):
    """Upstream answers with a status below 500 that has no code of its own, such as 400."""

    code = "api_error"
    suggestion = "Check the arguments. If they are right, the request may have changed: try `heal`."


class UsageError(ApiError):
    """A program does not understand the command line that the adapter gives it."""

    suggestion = "The program may have been upgraded. Let `heal` propose another command line."


class ParseError(Drift):
    """The answer is not the JSON, feed, XML or CSV that the step reads, or a typed field cannot be read."""

    code = "parse_error"


class UnsupportedContentType(Drift):
    """`fetch_text` got binary data."""

    code = "unsupported_content_type"


class SelectorMiss(Drift):
    """The path or selector of the rows, or of a control, finds nothing."""

    code = "selector_miss"


class NothingCaptured(NetworkError, Drift):
    """A page asked for other data, and never for what a step listens for."""

    drift = True
    #: The URLs that it did ask, without their queries.
    asked: tuple[str, ...] = ()


class ContractDrift(Drift):
    """The rows contradict the contract, or the memory of good runs."""

    code = "contract_drift"
    suggestion = (
        "Upstream has changed. Let `heal` propose a patch, or `accept` the new rows if they are right."
    )


class RequestOutdated(ProviderReportedFailure, Drift):
    """A 2xx answer finds fault with the request's form, such as a parameter's name."""

    drift = True
    suggestion = ApiError.suggestion


class PagingBroken(Drift):
    """A list cannot be read to its end. No `accept` can make such rows right."""

    code = "contract_drift"
    suggestion = "The way to the next page may have changed. Let `heal` find it, or edit it and `repair`."


class PageRepeated(PagingBroken):
    """Upstream ignores the cursor or the page's number."""


def nearest(name: str, known: Any) -> str:
    """A ` Did you mean …?` ending for a message, or nothing when no known name is close."""
    from difflib import get_close_matches

    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""
