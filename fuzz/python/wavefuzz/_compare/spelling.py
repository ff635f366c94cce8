"""Source that names a user's functions and constants, by importing them where it can."""

import ast
import builtins
import dataclasses
import enum
import functools
import inspect
import linecache
import math
import os
import site
import sys
from collections.abc import Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from wavefuzz._compare.calls import CannotCompare, Comparison


def added_paths() -> list[str]:
    """The entries of `sys.path` that a new interpreter would lack."""
    prefixes = [sys.prefix, sys.base_prefix, site.getusersitepackages()]
    given = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), str(Path(__file__).parents[2])]
    known = {os.path.abspath(path) for path in given if path}
    paths = dict.fromkeys(os.path.abspath(path) for path in sys.path)
    return [
        path
        for path in paths
        if path not in known
        and os.path.isdir(path)
        and not any(map(Path(path).is_relative_to, prefixes))
    ]


class Speller:
    def __init__(self, reserved: set[str], home: Path | None = None) -> None:
        """`home` is a folder that will be on the path anyway."""
        self.imports: dict[str, None] = {}
        self.definitions: list[str] = []
        self.paths = dict.fromkeys(added_paths())
        self._home = str(home)
        self._reserved = reserved | {"wf", "kernel", "reference"}
        self._bound: dict[str, Any] = {}
        self._modules: list[str] = []  # Where to look for a value that does not know its name.

    def preamble(self, *also: str) -> str:
        paths = [path for path in self.paths if path != self._home]
        text = f"import sys\n\nsys.path[:0] = {paths!r}\n\n" if paths else ""
        lines = sorted({*self.imports, *also}, key=lambda line: (line.startswith("from"), line))
        text += "".join(f"{line}\n" for line in lines)
        return text + "".join(f"\n\n{definition}\n" for definition in self.definitions)

    def names(self) -> set[str]:
        return set(self._bound)

    def define_functions(self, comparison: Comparison) -> None:
        """Makes `kernel` and `reference` stand for them."""
        site = comparison.site
        self._modules.append(site.module)
        written = _arguments_at(site.file, site.line)
        for role in ("kernel", "reference"):
            value, node = getattr(comparison, role), written.get(role)
            try:
                is_dotted = node is not None and _dotted_value(node, site.names) == value
                if (isinstance(node, ast.Attribute) and is_dotted) or (
                    isinstance(node, ast.Call | ast.Subscript) and not self._origin(value)
                ):
                    self.definitions.append(f"{role} = {self._copy(node, site.names)}")
                else:
                    self._define(role, value)
            except CannotCompare as error:
                raise CannotCompare(
                    f"the {role} cannot be used in another process: {error}"
                ) from None

    def constant(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return f"{self.constant(type(value))}.{value.name}"
        if type(value) is float and not math.isfinite(value):
            return f'float("{value}")'
        if isinstance(value, torch.dtype | torch.memory_format | torch.layout):
            self.imports["import torch"] = None
            return str(value)
        if isinstance(value, torch.device):
            return repr(value.type)
        if value is None or type(value) in (bool, int, float, str, bytes):
            return repr(value)
        if type(value) in (tuple, list, torch.Size):
            items = ", ".join(map(self.constant, value))
            return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
        if type(value) is dict:
            pairs = (f"{self.constant(k)}: {self.constant(v)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, functools.partial):
            return self._call(functools.partial, (value.func, *value.args), value.keywords)
        if not self._origin(value) and not inspect.isclass(value):
            if inspect.ismethod(value):
                return f"{self.constant(value.__self__)}.{value.__name__}"
            if dataclasses.is_dataclass(value):
                fields = {
                    f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init
                }
                return self._call(type(value), (), fields)
            if isinstance(value, tuple) and hasattr(value, "_fields"):
                return self._call(type(value), value, {})
        name = getattr(value, "__name__", "")
        return self._bind(name if name.isidentifier() else type(value).__name__.lower(), value)

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> str:
        named = (f"{key}={self.constant(value)}" for key, value in kwargs.items())
        return f"{self.constant(function)}({', '.join([*map(self.constant, args), *named])})"

    def _bind(self, name: str, value: Any) -> str:
        while name in self._reserved or self._bound.get(name, value) is not value:
            name += "_"
        if name not in self._bound:
            self._bound[name] = value
            self._define(name, value)
        return name

    def _define(self, name: str, value: Any) -> None:
        if inspect.ismodule(value) and _can_be_imported(value):
            self._import(value.__name__, None, name)
        elif _is_plain(value):
            self.definitions.append(f"{name} = {self.constant(value)}")
        elif origin := self._origin(value):
            self._import(*origin, name)
        elif inspect.isfunction(value) and (node := _node_of(value)):
            self._copy_function(name, value, node)
        elif _is_made_of_parts(value):
            self.definitions.append(f"{name} = {self.constant(value)}")
        else:
            raise CannotCompare(
                f"{name} is a {type(value).__name__} that no module has by name; define it at the "
                "top level of a file"
            )

    def _origin(self, value: Any) -> tuple[str, str] | None:
        """A module that has it, and under which name."""
        own = getattr(value, "__module__", None)
        homes = [
            own,
            *self._modules,
            "torch",
            "torch.nn.functional",
            "torch.linalg",
            "torch.special",
        ]
        for module in [home for home in homes if home in sys.modules]:
            members = vars(sys.modules[module])
            if name := next((key for key, member in members.items() if member is value), None):
                return module, name
        if isinstance(value, torch._ops.OpOverloadPacket | torch._ops.OpOverload):
            return "torch", f"ops.{value}"
        owner = getattr(value, "__self__", None)
        if inspect.isclass(owner) and (origin := self._origin(owner)):
            return origin[0], f"{origin[1]}.{value.__name__}"
        method = getattr(value, "__name__", "")
        if getattr(torch.Tensor, method, None) is value:
            return "torch", f"Tensor.{method}"
        return None

    def _import(self, module: str, member: str | None, name: str) -> None:
        module = self._importable(module)
        is_dotted = all(part.isidentifier() for part in module.split("."))
        if is_dotted and member is None:
            self.imports[f"import {module}" + f" as {name}" * (name != module)] = None
        elif is_dotted and member is not None and "." not in member:
            self.imports[f"from {module} import {member}" + f" as {name}" * (name != member)] = None
        else:
            self.imports[f"import {module if is_dotted else 'importlib'}"] = None
            owner = module if is_dotted else f"importlib.import_module({module!r})"
            self.definitions.append(f"{name} = {owner}" + f".{member}" * bool(member))

    def _importable(self, module: str) -> str:
        """A script, and a file that was loaded by its path, go by their file's name."""
        file = getattr(sys.modules[module], "__file__", None)
        if module.partition(".")[0] == "torch" or (not file and module != "__main__"):
            return module
        if not file:
            raise CannotCompare("it was typed at a prompt or in a notebook; move it to a file")
        path = Path(file).absolute()
        stem = path.name.partition(".")[0]
        if module == f"wavefuzz_{stem}":
            raise CannotCompare(f"{path.name} has the name of another module; rename the file")
        if module == "__main__":
            self.paths[str(path.parent)] = None
            return stem
        depth = module.count(".") + (stem == "__init__")
        root = path.parents[depth] if depth < len(path.parents) else None
        is_by_path = root and str(root) not in map(os.path.abspath, sys.path)
        if is_by_path and stem == module.rpartition(".")[2] != "__init__":
            self.paths[str(root)] = None
        return module

    def _copy_function(self, name: str, function: Any, node: ast.FunctionDef | ast.Lambda) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__ | {key: cell.cell_contents for key, cell in cells}
        self._modules.append(function.__module__)
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        # Defaults were computed when it was defined, so their values are spelled.
        defaults = [
            ast.parse(self.constant(v), mode="eval").body for v in function.__defaults__ or ()
        ]
        keywords = function.__kwdefaults__ or {}
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
        body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
        (copy,) = ast.parse(f"def {name}(): pass").body
        assert isinstance(copy, ast.FunctionDef)
        copy.args, copy.body = node.args, list(body)
        self._copy(copy, scope)
        copy.args.defaults = defaults
        copy.args.kw_defaults = [
            ast.parse(self.constant(keywords[a.arg]), mode="eval").body
            if a.arg in keywords
            else None
            for a in copy.args.kwonlyargs
        ]
        self.definitions.append(ast.unparse(copy))

    def _copy(self, node: ast.AST, scope: Mapping[str, Any]) -> str:
        """Binds each name that the code takes from outside, and renames those that would clash."""
        for part in (n for n in ast.walk(node) if isinstance(n, ast.Attribute)):
            # Importing a package need not import the module of it that the code names.
            module = _dotted_value(part, scope)
            if module is not None and module is sys.modules.get(dotted := ast.unparse(part)):
                self.imports[f"import {dotted}"] = None
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        own = {n.id for n in names if not isinstance(n.ctx, ast.Load)}
        own |= {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
        for each in names:
            if each.id in own:
                continue
            if each.id in scope:
                each.id = self._bind(each.id, scope[each.id])
            elif each.id in self._reserved and hasattr(builtins, each.id):
                each.id = self._bind(each.id, getattr(builtins, each.id))
        return ast.unparse(node)


def _can_be_imported(module: ModuleType) -> bool:
    """An extension that was built and loaded on the spot cannot, so its user must give it."""
    name = module.__name__
    is_known = "." in name or name in sys.builtin_module_names or PathFinder.find_spec(name)
    is_installed = "site-packages" in str(getattr(module, "__file__", ""))
    return sys.modules.get(name) is module and bool(is_known or is_installed)


def _is_plain(value: Any) -> bool:
    plain = bool, int, float, str, bytes, tuple, torch.Size, torch.dtype, torch.device, type(None)
    return type(value) in plain or isinstance(value, enum.Enum)


def _is_made_of_parts(value: Any) -> bool:
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    is_compound = isinstance(value, functools.partial) or type(value) in (list, dict)
    return not inspect.isclass(value) and (is_record or is_compound or inspect.ismethod(value))


def _nodes_in(file: str) -> Iterator[ast.AST]:
    linecache.checkcache(file)
    return ast.walk(ast.parse("".join(linecache.getlines(file))))


def _arguments_at(file: str, line: int) -> dict[str, ast.expr]:
    """The functions as the call of `compare` writes them, unless two calls share the line."""
    calls = [
        node
        for node in _nodes_in(file)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).rpartition(".")[2] == "compare"
        and node.lineno <= line <= (node.end_lineno or 0)
    ]
    if len(calls) != 1 or any(isinstance(a, ast.Starred) for a in calls[0].args):
        return {}
    named = {keyword.arg: keyword.value for keyword in calls[0].keywords if keyword.arg}
    return dict(zip(("kernel", "reference"), calls[0].args, strict=False)) | named


def _dotted_value(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return getattr(_dotted_value(node.value, scope), node.attr, None)
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def _node_of(function: Any) -> ast.FunctionDef | ast.Lambda | None:
    code = function.__code__
    found = [
        node
        for node in _nodes_in(code.co_filename)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        == code.co_firstlineno
    ]
    if len(found) > 1:
        found = [node for node in found if _is_source_of(node, code)]
    return found[0] if len(found) == 1 else None


def _is_source_of(node: ast.FunctionDef | ast.Lambda, code: Any) -> bool:
    """Tells lambdas on one line apart."""
    if not isinstance(node, ast.Lambda):
        return False
    if hasattr(code, "co_positions"):
        body = node.body
        return (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in set(
            code.co_positions()
        )
    outer = compile(ast.Expression(node), "", "eval")
    inner = next(constant for constant in outer.co_consts if inspect.iscode(constant))
    names = [{*c.co_names, *c.co_freevars} for c in (inner, code)]
    return bool(names[0] == names[1] and inner.co_consts == code.co_consts)
