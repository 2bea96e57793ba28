"""The public Python interface, with the same verbs as the command line.

Each verb gives a `Result` or raises a `UnicliError`, and is imported on use. `__init__.pyi` has the types.
"""

from importlib import import_module

from unicli.hints import Any

_VERBS = {
    "authoring": "init schema",
    "browser": "browser_status start_browser stop_browser",
    "calls": "call run",
    "checkup": "doctor",
    "collections": "add_collection list_collections remove_collection update_collection",
    "evals": "add_eval list_evals run_evals save_evals",
    "evolution": "Plan evolve inspect rollback verify",
    "fleet": "check report",
    "healing": "heal",
    "inspection": "describe lint",
    "listing": "list_commands",
    "logins": "check_login describe_login import_cookies list_logins log_in",
    "overrides": "export_overrides list_overrides",
    "repairs": "accept add_quarantine lift_quarantine quarantined repair repair_plan",
    "runs": "compare_runs distill_runs export_run list_runs probe_run prune_runs replay_run show_run",
    "searching": "search",
    "skill": "install_skill",
}
_MODULES = {name: module for module, names in _VERBS.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'unicli.api' has no attribute {name!r}")
    return getattr(import_module(f"unicli.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
