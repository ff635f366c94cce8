"""What a worker and a reproducer do alike."""

from typing import Any


def by_name(result: Any, names: list[str]) -> dict[str, Any]:
    """What a function returned: one output, a tuple of them in order, or a dict."""
    if isinstance(result, dict):
        return result
    return dict(zip(names, result if isinstance(result, tuple | list) else [result], strict=False))


def run_config(run: Any, tuner: Any, choice: int, args: Any, kwargs: Any) -> Any:
    """Runs one of the configurations that a Triton autotuner would time."""
    configs, tuner.nargs = tuner.configs, dict(zip(tuner.arg_names, args, strict=False))
    offered = tuner.prune_configs(kwargs) if len(configs) > 1 else configs
    tuner.configs = [offered[choice % len(offered)]]
    try:
        return run(tuner, *args, **kwargs)
    finally:
        tuner.configs = configs
