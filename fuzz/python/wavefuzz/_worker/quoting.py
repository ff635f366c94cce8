"""The part of a user's file that one target needs, with wavefuzz taken out."""

import ast
import tokenize
from collections.abc import Iterable
from pathlib import Path

from wavefuzz._worker.errors import Stop

#: All that a target's body may use of this package.
_STAND_INS = {"compiling": "contextlib import nullcontext", "decline": "pytest import skip"}


class Quotation:
    def __init__(self, file: Path, function: str) -> None:
        with tokenize.open(file) as source:
            self._lines = source.read().split("\n")
        parsed = ast.parse("\n".join(self._lines)).body
        self._statements = [part for statement in parsed for part in _one_import_each(statement)]
        self._ours = self._names_from_wavefuzz()
        found = [s for s in self._statements if getattr(s, "name", None) == function]
        if not found or not isinstance(found[-1], ast.FunctionDef):
            raise Stop(f"a reproducer needs {function} to be defined at the top level of {file}")
        self._function = found[-1]

    def option(self, name: str) -> str | None:
        """The source of an argument of the target's decorator."""
        calls = [d for d in self._function.decorator_list if isinstance(d, ast.Call)]
        values = [k.value for d in calls if self._is_ours(d) for k in d.keywords if k.arg == name]
        return ast.unparse(values[0]) if values else None

    def text(self, also: Iterable[str]) -> str:
        """The target, and what it and the expressions in `also` refer to."""
        wanted = {self._function.name}.union(*(_names(ast.parse(text)) for text in also))
        kept: set[ast.stmt] = set()
        while more := [s for s in self._statements if s not in kept and self._needs(s, wanted)]:
            kept.update(more)
            wanted.update(*(self._uses(statement) for statement in more))
        parts = [self._source(statement) for statement in self._statements if statement in kept]
        return "".join(parts).replace("\n\n\n\n\n", "\n\n\n")

    def _needs(self, statement: ast.stmt, wanted: set[str]) -> bool:
        if _imports_wavefuzz(statement) or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return bool(_defines(statement) & wanted)
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return False
        is_main = isinstance(statement, ast.If) and "__name__" in _names(statement.test)
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        # Anything else may have an effect that the target relies on.
        return not (is_main or is_future or self._is_ours(statement))

    def _source(self, statement: ast.stmt) -> str:
        if _imports_wavefuzz(statement):
            return _stand_in(statement)
        others = (s for s in self._statements if s is not statement)
        if any(
            s.end_lineno == statement.lineno or s.lineno == statement.end_lineno for s in others
        ):
            return ast.unparse(statement) + "\n"  # Its lines hold more than itself.
        decorators = getattr(statement, "decorator_list", [])
        spans = [node for node in [*decorators, statement] if not self._is_our_decorator(node)]
        text = "".join(
            f"{line}\n" for s in spans for line in self._lines[s.lineno - 1 : s.end_lineno]
        )
        return f"\n\n{text}\n\n" if isinstance(statement, ast.FunctionDef | ast.ClassDef) else text

    def _uses(self, statement: ast.stmt) -> set[str]:
        parts = [n for n in ast.iter_child_nodes(statement) if not self._is_our_decorator(n)]
        return set().union(*map(_names, parts))

    def _is_our_decorator(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call | ast.Attribute) and self._is_ours(node)

    def _is_ours(self, node: ast.AST) -> bool:
        return bool(_names(node) & self._ours)

    def _names_from_wavefuzz(self) -> set[str]:
        """The package, and the operators and parameters that are made with it."""
        ours: set[str] = set()
        for statement in self._statements:
            if isinstance(statement, ast.FunctionDef):
                made = any(_names(d) & ours and _is_operator(d) for d in statement.decorator_list)
            else:
                made = isinstance(statement, ast.Assign) and bool(_names(statement) & ours)
            if made or _imports_wavefuzz(statement):
                ours |= _defines(statement)
        return ours


def _one_import_each(statement: ast.stmt) -> list[ast.stmt]:
    if not isinstance(statement, ast.Import):
        return [statement]
    return [ast.copy_location(ast.Import([name]), statement) for name in statement.names]


def _stand_in(statement: ast.stmt) -> str:
    if isinstance(statement, ast.ImportFrom):
        used = [(n.name, n.asname or n.name) for n in statement.names if n.name in _STAND_INS]
        return "".join(f"from {_STAND_INS[name]} as {alias}\n" for name, alias in used)
    body = "".join(f"    from {source} as {name}\n" for name, source in _STAND_INS.items())
    return f"\n\nclass {min(_defines(statement))}:\n{body}\n\n"


def _is_operator(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Call) and ast.unparse(decorator.func).endswith("operator")


def _imports_wavefuzz(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "wavefuzz"
    return isinstance(statement, ast.Import) and statement.names[0].name == "wavefuzz"


def _names(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}


def _defines(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return set().union(*map(_names, getattr(statement, "targets", [])))
