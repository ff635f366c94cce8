"""Makes one function of two bodies, with a parameter for each thing in which they differ."""

import ast
import copy
from collections.abc import Mapping
from typing import Any

from wavefuzz._worker.repro.syntax import names


class _Unlike(Exception):
    pass


class Merged:
    """Raises ValueError if the two are not alike enough."""

    def __init__(
        self, bug: str, control: str, changes: Mapping[str, tuple[Any, Any]], taken: set[str]
    ) -> None:
        """`changes` has the operator's parameters that differ. They name what they explain."""
        trees = ast.parse(bug), ast.parse(control)
        stored = (n for t in trees for n in ast.walk(t) if isinstance(n, ast.Name))
        self._locals = {n.id for n in stored if isinstance(n.ctx, ast.Store)}
        self._taken = taken | names(trees[0])
        self._changes = {n: pair for n, pair in changes.items() if n.isidentifier()}
        self._is_guarded = "Guards" in names(trees[0])
        #: By name, the source of its value in the bug and in the control.
        self.parameters: dict[str, tuple[str, str]] = {}
        try:
            merged = self._merge(*trees, "value")
        except _Unlike:
            raise ValueError("the bodies differ in their form") from None
        merged.body = [line for line in merged.body if not self._takes_whole(line, merged)]
        self.body = ast.unparse(merged)

    def _takes_whole(self, line: ast.stmt, body: ast.Module) -> bool:
        """Makes the local of a line such as `x = x_value` the parameter itself."""
        local, _, given = ast.unparse(line).partition(" = ")
        if given != f"{local}_value" or given not in self.parameters:
            return False
        if sum(getattr(node, "id", "") == given for node in ast.walk(body)) > 1:
            return False
        self.parameters = {local if n == given else n: v for n, v in self.parameters.items()}
        return True

    def _merge(self, a: Any, b: Any, hint: str) -> Any:
        if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
            return [self._merge(x, y, hint) for x, y in zip(a, b, strict=True)]
        if not isinstance(a, ast.AST) or not isinstance(b, ast.AST):
            if a != b:
                raise _Unlike
            return a
        if ast.dump(a) == ast.dump(b):
            return a
        if isinstance(a, ast.Assign | ast.keyword):
            named = a.arg if isinstance(a, ast.keyword) else min(names(a.targets[0]))
            hint = named or hint
        is_dotted = isinstance(a, ast.Attribute) and isinstance(a.value, ast.Name)
        is_whole = is_dotted or isinstance(a, ast.Constant | ast.UnaryOp | ast.List)
        is_other_call = isinstance(a, ast.Call) and isinstance(b, ast.Call) and _root(a) != _root(b)
        if type(a) is type(b) and not is_other_call and not (is_whole and self._is_closed(a, b)):
            before = dict(self.parameters)
            try:
                merged = copy.copy(a)
                is_range = isinstance(a, ast.Compare) and len(a.ops) == 2
                hints = {"left": "least", "comparators": "most"} if is_range else {}
                for field, value in ast.iter_fields(a):
                    part = self._merge(value, getattr(b, field), hints.get(field, hint))
                    setattr(merged, field, part)
                return merged
            except _Unlike:
                self.parameters = before
        is_method = isinstance(a, ast.Attribute) and not is_dotted
        if is_method or not self._is_closed(a, b):
            raise _Unlike
        return ast.parse(self._parameter(ast.unparse(a), ast.unparse(b), hint), mode="eval").body

    def _is_closed(self, a: ast.AST, b: ast.AST) -> bool:
        """Whether a test can work out both before it calls the function."""
        if not all(isinstance(n, ast.expr) and not names(n) & self._locals for n in (a, b)):
            return False
        parts = [n for node in (a, b) for n in ast.walk(node)]
        if any(isinstance(n, ast.Slice | ast.Starred) for n in parts):
            return False
        # Only data may be made there, and not if it needs the seed or the guards.
        calls = [ast.unparse(n.func) for n in parts if isinstance(n, ast.Call)]
        is_data = all(call.startswith("torch.") for call in calls) and "rand" not in ast.unparse(a)
        return not calls or (is_data and not self._is_guarded)

    def _parameter(self, a: str, b: str, hint: str) -> str:
        for name, (x, y) in self._changes.items():
            if (repr(x), repr(y)) == (a, b):
                return self._named(name, a, b)
        for name, (x, y) in self._changes.items():
            if type(x) is type(y) is int and a.isdigit() and b.isdigit():
                factor, rest = divmod(int(a) - int(b), x - y)
                added = int(a) - factor * x
                if factor > 0 and not rest and abs(added) <= factor:
                    text = self._named(name, repr(x), repr(y)) + (f" * {factor}" * (factor > 1))
                    return text + (f" {added:+}" if added else "")
        kind = "size" if a.isdigit() and b.isdigit() else "value"
        return self._named(f"{hint}_{kind}" if hint in self._locals else hint, a, b)

    def _named(self, name: str, a: str, b: str) -> str:
        for known, pair in self.parameters.items():
            if pair == (a, b):
                return known
        while name in self.parameters or name in self._taken:
            name += "_"
        self.parameters[name] = a, b
        return name


def _root(call: ast.Call) -> list[str]:
    """The names of the functions in a chain of calls."""
    return [node.attr for node in ast.walk(call.func) if isinstance(node, ast.Attribute)]
