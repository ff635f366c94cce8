"""What the statements of a Python file name, define and change."""

import ast
import copy
from collections.abc import Iterator

Import = ast.Import | ast.ImportFrom
Definition = ast.FunctionDef | ast.ClassDef


def names(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}


def locals_of(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    """A name that its decorators or defaults use is taken for a global throughout."""
    nodes = list(ast.walk(function))
    bound = {n.arg for n in nodes if isinstance(n, ast.arg)}
    bound |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    outer = [function.args, *getattr(function, "decorator_list", [])]
    declared = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
    return bound - declared.union(*map(names, outer))


def module_of(statement: ast.Import | ast.ImportFrom) -> str:
    return statement.names[0].name if isinstance(statement, ast.Import) else statement.module or ""


def one_import_each(statement: ast.stmt) -> list[ast.stmt]:
    if not isinstance(statement, Import):
        return [statement]
    parts = [copy.copy(statement) for _ in statement.names]
    for part, name in zip(parts, statement.names, strict=True):
        part.names = [name]
    return list(parts)


def defines(statement: ast.stmt) -> set[str]:
    defined: set[str] = set()
    for part in _top_level(statement):
        if isinstance(part, Import):
            defined |= {alias.asname or alias.name.partition(".")[0] for alias in part.names}
        elif isinstance(part, Definition):
            defined.add(part.name)
        for node in (node for target in _targets(part) for node in ast.walk(target)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined.add(node.id)
    return defined


def changes(statement: ast.stmt) -> set[str]:
    """The names whose attributes or items it sets, or whose methods it calls for their effect."""
    changed = set()
    for part in _top_level(statement):
        called = getattr(part.value, "func", None) if isinstance(part, ast.Expr) else None
        for node in [called, *_targets(part), *getattr(part, "decorator_list", [])]:
            is_decorator = node in getattr(part, "decorator_list", [])
            if node and is_decorator and "register" not in ast.unparse(node):
                continue
            node = node.func if is_decorator and isinstance(node, ast.Call) else node
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
                changed |= {node.id} if isinstance(node, ast.Name) else set()
    return changed


def _top_level(statement: ast.stmt) -> Iterator[ast.stmt]:
    """It, and the statements in its blocks that run as the file is imported."""
    if isinstance(statement, ast.If) and "__name__" in names(statement.test):
        return
    yield statement
    for child in ast.iter_child_nodes(statement) if not isinstance(statement, Definition) else ():
        for inner in child.body if isinstance(child, ast.ExceptHandler) else [child]:
            if isinstance(inner, ast.stmt):
                yield from _top_level(inner)


def _targets(statement: ast.stmt) -> list[ast.expr]:
    one = getattr(statement, "target", None)
    return list(getattr(statement, "targets", [one] if one else []))
