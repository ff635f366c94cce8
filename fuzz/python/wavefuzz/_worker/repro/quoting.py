"""The parts of a user's files that a script needs, with wavefuzz taken out."""

import ast
import copy
import linecache
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard

from wavefuzz._worker.errors import Stop
from wavefuzz._worker.repro.syntax import (
    Definition,
    Import,
    changes,
    defines,
    locals_of,
    module_of,
    names,
    one_import_each,
)

#: All that quoted code may use of this package, with the import that each stand-in needs.
_STAND_INS = {
    "compiling": ("contextlib.nullcontext", "import contextlib"),
    "decline": ("pytest.skip", "import pytest"),
}
_FIRST_PATHS = tuple(sys.path)  # Before any user's file is imported.


class File:
    """A user's file that imports wavefuzz, so that a script cannot import it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # The draft of a wf.compare is only in this cache.
        self.lines = "".join(linecache.getlines(str(path))).split("\n")
        parsed = ast.parse("\n".join(self.lines)).body
        self.statements = [part for statement in parsed for part in one_import_each(statement)]
        #: The package, and the operators and parameters that are made with it.
        self._globals = _globals_of(path)
        self.ours = {name for name, value in self._globals.items() if _is_made_by_us(value)}
        for statement in self.statements:
            if isinstance(statement, ast.FunctionDef):
                made = any(
                    names(d) & self.ours and _is_operator(d) for d in statement.decorator_list
                )
            else:
                made = isinstance(statement, ast.Assign | ast.AnnAssign) and self.is_ours(statement)
            if made or _imports_wavefuzz(statement):
                self.ours |= defines(statement)

    def uses(self, name: str) -> int:
        return sum(getattr(node, "id", "") == name for s in self.statements for node in ast.walk(s))

    def is_only_called(self, name: str) -> bool:
        calls = [n for s in self.statements for n in ast.walk(s) if isinstance(n, ast.Call)]
        return sum(getattr(call.func, "id", "") == name for call in calls) == self.uses(name) - 1

    def is_ours(self, node: ast.AST) -> bool:
        """What a stand-in can replace does not count."""
        for n in ast.walk(node):  # An operator may be another file's, as in `operators.softmax`.
            if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name):
                module = self._globals.get(n.value.id)
                if isinstance(module, ModuleType) and _is_made_by_us(vars(module).get(n.attr)):
                    return True
        replaced = {
            id(n.value) for n in ast.walk(node) if isinstance(n, ast.Attribute) and self.part(n)
        }
        return any(
            isinstance(n, ast.Name)
            and n.id in self.ours
            and id(n) not in replaced
            and not self.part(n)
            for n in ast.walk(node)
        )

    def part(self, node: ast.AST) -> str:
        """The function with a stand-in that this expression names, if any."""
        for statement in filter(_imports_wavefuzz, self.statements):
            (bound,) = defines(statement)
            found = ""
            if isinstance(statement, ast.ImportFrom) and getattr(node, "id", "") == bound:
                found = statement.names[0].name
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == bound:
                found = node.attr
            if found in (*_STAND_INS, "emulated"):
                return found
        return ""


@dataclass(frozen=True)
class Function:
    file: File
    node: ast.FunctionDef

    def option(self, name: str) -> ast.expr | None:
        """An argument of its decorator."""
        calls = [d for d in self.node.decorator_list if isinstance(d, ast.Call)]
        values = (
            k.value for d in calls if self.file.is_ours(d.func) for k in d.keywords if k.arg == name
        )
        return next(values, None)

    def lone_expression(self) -> ast.expr | None:
        """Its whole body, if that can stand in place of a call."""
        body = self.node.body[bool(ast.get_docstring(self.node)) :]
        only = body[0] if len(body) == 1 else _without_local(body)
        if not isinstance(only, ast.Return | ast.Expr) or only.value is None:
            return None
        binds = ast.Lambda | ast.comprehension | ast.NamedExpr
        is_plain = all(map(self.file.is_ours, self.node.decorator_list))
        return (
            only.value
            if is_plain and not any(isinstance(n, binds) for n in ast.walk(only))
            else None
        )


class Quotation:
    """Gathers definitions from any number of files, under names that do not clash."""

    def __init__(self, *, emulated: bool = False, keeps_effects: bool = False) -> None:
        """With `keeps_effects`, all that a file does as it is imported stays, needed or not."""
        self._emulated, self._keeps_effects = emulated, keeps_effects
        self._files: dict[Path, File] = {}
        self._names: dict[tuple[Path, str], str] = {}
        self._owners: dict[str, str] = {"torch": "import torch"}  # What each name is taken by.
        self._kept: dict[ast.stmt, str] = {}
        self._visited: set[Path] = set()
        self.imports: list[str] = []  # For stand-ins.
        self.folders: list[str] = []  # Of the user's modules that stay imports.

    def function(self, function: Callable[..., Any]) -> Function:
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        code = getattr(function, "__code__", None)
        if code is not None and linecache.getlines(code.co_filename):
            file = self._file(Path(code.co_filename))
            for node in file.statements:
                if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                    first = min((part.lineno for part in node.decorator_list), default=node.lineno)
                    if first <= code.co_firstlineno <= node.lineno:
                        return Function(file, node)
        raise Stop(
            f"a reproducer needs {function.__name__} to be defined at the top level of a file"
        )

    def definition(self, file: File, name: str) -> Function | None:
        """The function that a global stands for, if it is one that would be quoted."""
        defining = [s for s in file.statements if name in defines(s)]
        only = defining[0] if len(defining) == 1 else None
        if isinstance(only, ast.ImportFrom) and (other := self._imported(only.module)):
            return self.definition(other, only.names[0].name)
        return Function(file, only) if isinstance(only, ast.FunctionDef) else None

    def is_taken(self, name: str) -> bool:
        return name in self._owners

    def reserve(self, taken: Iterable[str]) -> None:
        self._owners.update((name, "the script") for name in taken if name not in self._owners)

    def expression(self, file: File, node: ast.expr, local: Iterable[str] = ()) -> str:
        """Its source in the script, whose other parts it brings along."""
        text = ast.unparse(node)
        return self._rewritten(file, text, ast.parse(text), set(local))

    def name(self, file: File, name: str) -> str:
        """What a global of the file is called in the script."""
        if (file.path, name) in self._names:
            return self._names[file.path, name]
        self._visit(file)
        defining = [s for s in file.statements if name in defines(s)]
        if not defining or name in file.ours:
            return name
        last = defining[-1]
        if isinstance(last, ast.ImportFrom) and (other := self._imported(last.module)):
            self._names[file.path, name] = self.name(other, last.names[0].name)
            return self._names[file.path, name]
        if len(defining) == 1 and _is_alias(last) and file.is_only_called(name):
            self._names[file.path, name] = self.expression(file, last.value)
            return self._names[file.path, name]
        owner = ast.unparse(last) if isinstance(last, Import) else f"{file.path}"
        if isinstance(last, ast.Import) and not last.names[0].asname:
            owner = f"import {name}"
        chosen = name
        if isinstance(last, ast.ImportFrom) and len(defining) == 1 and file.uses(name) <= 2:
            chosen = last.names[0].name  # A reader knows it by its own name.
        while self._owners.setdefault(chosen, owner) != owner:
            chosen += "_"
        self._names[file.path, name] = chosen
        for statement in file.statements:
            if statement in defining or (
                name in changes(statement) and not file.is_ours(statement)
            ):
                self._keep(file, statement)
        return chosen

    def text(self) -> tuple[str, str]:
        """The imports that start the first file, and the rest."""
        head, parts = [], []
        for file in reversed(self._files.values()):
            for statement in file.statements:
                text = self._kept.get(statement, "")
                if isinstance(statement, Definition) and text:
                    parts.append(f"\n{text}\n")
                elif text and isinstance(statement, Import) and not any(map(_may_matter, parts)):
                    head += [text] * (text not in head)
                elif text and (text not in head + parts or not isinstance(statement, Import)):
                    parts.append(text)
        return "".join(head), "".join(parts).replace("\n\n\n", "\n\n")

    def _file(self, path: Path) -> File:
        if path not in self._files:
            self._files[path] = File(path)
        return self._files[path]

    def _visit(self, file: File) -> None:
        if file.path in self._visited:
            return
        self._visited.add(file.path)
        for statement in file.statements:
            is_main = isinstance(statement, ast.If) and "__name__" in names(statement.test)
            is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if is_main or is_text or isinstance(statement, Definition) or file.is_ours(statement):
                continue
            is_open = isinstance(statement, ast.ImportFrom) and (
                statement.module == "__future__" or statement.names[0].name == "*"
            )
            if isinstance(statement, Import) and self._imported(module_of(statement)):
                continue
            if _imports_wavefuzz(statement):
                continue
            if "sys.path" in ast.unparse(statement) and not self._keeps_effects:
                self.folders += [path for path in _added_paths(file) if path not in self.folders]
                continue
            if self._keeps_effects or is_open or changes(statement) & {"sys", "os"}:
                for defined in defines(statement):
                    self.name(file, defined)
                self._keep(file, statement)

    def _imported(self, module: str | None) -> File | None:
        """The user's file of this name, if it must be quoted."""
        path = vars(sys.modules.get(module or "", File)).get("__file__")
        if not path or not path.endswith(".py") or (module or "").partition(".")[0] == "wavefuzz":
            return None
        if b"wavefuzz" not in Path(path).read_bytes():
            return None
        file = self._files.get(Path(path)) or File(Path(path))
        if not any(_imports_wavefuzz(node) for node in file.statements):
            return None
        return self._files.setdefault(Path(path), file)

    def _keep(self, file: File, statement: ast.stmt) -> None:
        if statement in self._kept:
            return
        self._kept[statement] = ""
        if isinstance(statement, Import):
            self._kept[statement] = self._import(file, statement)
            return
        decorators = getattr(statement, "decorator_list", [])
        spans = [*(node for node in decorators if not file.is_ours(node)), statement]
        others = (s for s in file.statements if s is not statement)
        if any(
            s.end_lineno == statement.lineno or s.lineno == statement.end_lineno for s in others
        ):
            text = ast.unparse(statement)  # Its lines hold more than itself.
        else:
            text = "\n".join(
                line for s in spans for line in file.lines[s.lineno - 1 : s.end_lineno]
            )
        self._kept[statement] = self._rewritten(file, text, ast.parse(text), set()) + "\n"

    def _import(self, file: File, statement: ast.Import | ast.ImportFrom) -> str:
        module = sys.modules.get(module_of(statement).partition(".")[0])
        found = Path(vars(module).get("__file__") or "/") if module else Path("/")
        if file.path.parent == (found.parent if found.stem == "__init__" else found).parent:
            self.folders += {str(file.path.parent)} - set(self.folders)
        renamed = copy.deepcopy(statement)
        for bound in defines(statement):
            if (chosen := self._names.get((file.path, bound), bound)) != bound:
                renamed.names[0].asname = None if chosen == statement.names[0].name else chosen
        return ast.unparse(renamed) + "\n"

    def _rewritten(self, file: File, text: str, tree: ast.AST, local: set[str]) -> str:
        """Changes only the names, so that the user's comments and layout stay."""
        lines = [line.encode() for line in text.split("\n")]
        edits = list(self._edits(file, tree, local))
        for node, new in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
            line = lines[node.lineno - 1]
            lines[node.lineno - 1] = (
                line[: node.col_offset] + new.encode() + line[node.end_col_offset :]
            )
        text = b"\n".join(lines).decode()
        top = getattr(tree, "body", [None])[0]
        if isinstance(top, Definition) and (new := self.name(file, top.name)) != top.name:
            text = re.sub(rf"(?m)^(def|class)\s+{top.name}\b", rf"\1 {new}", text, count=1)
        return text

    def _edits(self, file: File, node: ast.AST, local: set[str]) -> Iterator[tuple[ast.expr, str]]:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            local = local | locals_of(node)
        if isinstance(node, ast.Call) and file.part(node.func) == "emulated":
            yield node, str(self._emulated)
            return
        if isinstance(node, ast.expr) and (part := file.part(node)) in _STAND_INS:
            self.imports += {_STAND_INS[part][1]} - set(self.imports)
            yield node, _STAND_INS[part][0]
            return
        if (
            isinstance(node, ast.Attribute)
            and (bound := getattr(node.value, "id", "")) not in local
        ):
            for statement in file.statements:
                if not isinstance(statement, ast.Import) or bound not in defines(statement):
                    continue
                if other := self._imported(statement.names[0].name):
                    yield node, self.name(other, node.attr)
                    return
        if isinstance(node, ast.Name) and node.id not in local:
            new = repr(str(file.path)) if node.id == "__file__" else self.name(file, node.id)
            if new != node.id:
                yield node, new
        for child in ast.iter_child_nodes(node):
            yield from self._edits(file, child, local)


def _globals_of(path: Path) -> dict[str, Any]:
    spaces = [vars(m) for m in list(sys.modules.values()) if isinstance(m, ModuleType)]
    return next((space for space in spaces if space.get("__file__") == str(path)), {})


def _is_made_by_us(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "wavefuzz"


def _without_local(body: list[ast.stmt]) -> ast.stmt | None:
    """`a = f()` and `return {"key": a[0]}` as one statement, which is how drafts pick a result."""
    match body:
        case [
            ast.Assign(targets=[ast.Name(id=local)], value=value),
            ast.Return(
                ast.Dict(keys=keys, values=[ast.Subscript(ast.Name(id=used), ast.Constant() as at)])
            ),
        ] if used == local:
            return ast.Return(ast.Dict(keys, [ast.Subscript(value, at, ast.Load())]))
    return None


def _is_alias(statement: ast.stmt) -> TypeGuard[ast.Assign]:
    """Such as `kernel = library.softmax`."""
    if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
        return False
    return bool(re.fullmatch(r"\w+ = [A-Za-z_]\w*(\.\w+)+", ast.unparse(statement)))


def _added_paths(file: File) -> list[str]:
    """A library may add folders of its own, and will do so again."""
    added = [Path(path) for path in dict.fromkeys(sys.path) if path not in _FIRST_PATHS]
    inner = [p for p in added if any((f / "__init__.py").exists() for f in (p, p.parent))]
    return [str(path) for path in added if path not in inner and path != file.path.parent]


def _may_matter(text: str) -> bool:
    """Whether an import must stay after this statement."""
    return not text.startswith("\n") and bool(re.search(r"\b(sys|os)\.", text))


def _is_operator(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Call) and ast.unparse(decorator.func).endswith("operator")


def _imports_wavefuzz(statement: ast.stmt) -> bool:
    return isinstance(statement, Import) and module_of(statement).partition(".")[0] == "wavefuzz"
