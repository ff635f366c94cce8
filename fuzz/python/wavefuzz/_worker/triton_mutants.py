"""Small changes to the source of Triton kernels, for `wavefuzz mutate`."""

import ast
import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wavefuzz._worker.engine import Json

_COMPARISONS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
_OPERATIONS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mod,
    ast.Mod: ast.FloorDiv,
    ast.BitAnd: ast.BitOr,
}
_FUNCTIONS = {"maximum": "minimum", "minimum": "maximum", "max": "min", "min": "max", "sum": "max"}
_FUNCTIONS |= {"exp": "exp2", "exp2": "exp", "log": "log2", "log2": "log", "rsqrt": "sqrt"}


class TritonMutants:
    """Plants the mutant that WAVEFUZZ_MUTANT names, and notes which kernels are launched."""

    def __init__(self) -> None:
        from triton import JITFunction

        self._launched: dict[int, Any] = {}
        construct, run = JITFunction.__init__, JITFunction.run
        wanted = os.environ.get("WAVEFUZZ_MUTANT")

        def constructing(kernel: Any, *args: Any, **kwargs: Any) -> None:
            construct(kernel, *args, **kwargs)
            for mutant, source in _mutants_of(kernel, wanted):
                if mutant["mutant"] == wanted:
                    kernel._unsafe_update_src(source)

        def running(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            self._launched[id(kernel)] = kernel
            return run(kernel, *args, **kwargs)

        JITFunction.run = running
        if wanted:
            JITFunction.__init__ = constructing

    def of_launched(self) -> list[Json]:
        """Those of the functions that the kernels call too, unless Triton itself defines them."""
        from triton import JITFunction

        kernels = list(self._launched.values())
        for kernel in kernels:
            for node in ast.walk(ast.parse(kernel.src)):
                called = kernel.__globals__.get(getattr(node, "id", None))
                is_new = isinstance(called, JITFunction) and all(called is not k for k in kernels)
                if is_new and not called.fn.__module__.startswith("triton."):
                    kernels.append(called)
        found = {m["mutant"]: m for kernel in kernels for m, _ in _mutants_of(kernel, None)}
        return list(found.values())


def _mutants_of(kernel: Any, wanted: str | None) -> Iterator[tuple[Json, str]]:
    """Each with the kernel's changed source, in which no line has moved."""
    file = kernel.fn.__code__.co_filename
    if wanted and not wanted.startswith(f"{Path(file).name}:"):
        return
    lines = [line.encode() for line in kernel.src.splitlines(keepends=True)]
    before_definition = kernel.starting_line_number + len(kernel.raw_src) - len(lines) - 1
    (definition,) = ast.parse(kernel.src).body
    assert isinstance(definition, ast.FunctionDef)
    for node in (inner for statement in definition.body for inner in ast.walk(statement)):
        for kind, changed in _changes(node):
            assert isinstance(node, ast.expr | ast.stmt) and node.end_lineno and node.end_col_offset
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
            padding = "\n" * (node.end_lineno - node.lineno)
            text = ast.unparse(changed) + padding
            whole = b"".join(lines)
            source = whole[:start] + (f"({text})" if isinstance(node, ast.expr) else text).encode()
            # Nested operations begin at one place, and end at different ones.
            line, column = before_definition + node.end_lineno, node.end_col_offset
            mutant = {"file": file, "line": line, "column": column, "kind": kind}
            mutant["mutant"] = f"{Path(file).name}:{line}:{node.col_offset}-{column}:{kind}"
            mutant["change"] = f"{ast.unparse(node)} becomes {ast.unparse(changed)}"
            yield mutant, (source + whole[end:]).decode()


def _changes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    def having(**fields: object) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.Compare(ops=[op]) if type(op) in _COMPARISONS:
            yield "compare", having(ops=[_COMPARISONS[type(op)]()])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in _OPERATIONS:
            yield "arithmetic", having(op=_OPERATIONS[type(op)]())
        case ast.Constant(value=float(value)):
            yield "constant", ast.Constant(value * 1.125 if value else 1.0)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            yield "sign", operand
        case ast.Call(func=ast.Attribute(value=value, attr="to"), args=[dtype]):
            yield "narrow" if "int" in ast.unparse(dtype) else "rounding", value
        case ast.Call(func=ast.Attribute(value=ast.Name() as module, attr=name)) if (
            name in _FUNCTIONS
        ):
            yield "function", having(func=ast.Attribute(module, _FUNCTIONS[name]))
        case ast.Call(keywords=keywords) if any(k.arg == "mask" for k in keywords):
            yield "guard", having(keywords=[k for k in keywords if k.arg not in ("mask", "other")])
