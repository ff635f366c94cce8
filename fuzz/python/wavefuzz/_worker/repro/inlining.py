"""Puts a function of one expression in the place of its call."""

import ast
import copy
from collections.abc import Mapping

from wavefuzz._worker.repro.quoting import Function, Quotation

_MOST_DEPTH = 3


def inlined(
    quotation: Quotation, function: Function, arguments: Mapping[str, str], depth: int = 0
) -> str:
    """Empty if it has more to it, or would work out an argument twice."""
    lone = function.lone_expression()
    if lone is None or depth == _MOST_DEPTH:
        return ""
    uses = [node.id for node in ast.walk(lone) if isinstance(node, ast.Name)]
    if any(uses.count(name) > 1 and "(" in text for name, text in arguments.items()):
        return ""

    def filled(node: ast.expr) -> str:
        text = quotation.expression(function.file, node, arguments)
        return ast.unparse(_Substitute(arguments).visit(ast.parse(text)))

    # A function that only passes its arguments on may pass them to another such.
    if isinstance(lone, ast.Call) and isinstance(lone.func, ast.Name):
        inner = quotation.definition(function.file, lone.func.id)
        takes = [taken.arg for taken in inner.node.args.args] if inner else []
        given = dict(zip(takes, lone.args, strict=False)) | {
            k.arg or "": k.value for k in lone.keywords
        }
        is_plain = not any(isinstance(node, ast.Starred) for node in lone.args)
        if (
            inner
            and is_plain
            and given.keys() == set(takes)
            and len(lone.args) <= len(takes)
            and not inner.node.args.kwonlyargs
        ):
            passed = {name: filled(node) for name, node in given.items()}
            if text := inlined(quotation, inner, passed, depth + 1):
                return text
    return filled(lone)


class _Substitute(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {name: ast.parse(text, mode="eval").body for name, text in values.items()}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self._values.get(node.id, node))
