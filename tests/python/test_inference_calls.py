"""How wf.compare names two functions, pairs their results, and reports a mistake."""

import enum
import functools
import math
import types

import pytest
import torch
from test_inference_support import drafted, drafts
from test_inference_support import seeded as seeded
from torch import randn
from torch.nn import functional

import wavefuzz as wf
from wavefuzz._compare.calls import CannotCompare


def test_results_are_paired_though_the_kernel_gives_them_in_another_way():
    x = randn(4, 6)
    extra = drafted(lambda x: x * 2, x, kernel=lambda x: (x.sum(1), x.mul_(2).clone()))
    assert extra.target(x.clone()).equal(x * 2)
    assert extra.tensors()["x"]["may_change"]

    written = drafted(
        lambda x, y: x * 2, x, x * 0, kernel=lambda x, y: None if y.copy_(x * 2).ndim else 0
    )
    y = torch.zeros(4, 6)
    written.operator._reference(x, y)
    assert y.equal(x * 2)


def test_further_examples_are_starting_cases_or_targets():
    comparison = wf.compare(torch.sin, torch.sin, (randn(3, 5),))
    comparison.examples += [((randn(7, 2).half(),), {}), ((randn(9),), {})]
    first, second = drafts(comparison)
    assert first.operator._examples[1] == {"rows": 7, "cols": 2, "dtype": "fp16"}
    assert (second.target.__name__, second.example["n"]) == ("sin_2", 9)


@pytest.mark.parametrize(
    ("kernel", "reference", "message"),
    [
        (torch.sin, lambda x: x @ x, "the reference fails on the example"),
        (lambda x: x @ x, torch.sin, "the kernel fails on the example"),
        (torch.cos, torch.sin, r"disagree on the example, in \d+ of 15 elements"),
        (
            torch.t,
            torch.sin,
            r"the kernel gives float32\[5, 3\], and the reference float32\[3, 5\]",
        ),
        (torch.sin, torch.rand_like, "different results for the same inputs"),
        (torch.sin, lambda x: x[x > 0], "depends on the data"),
        (torch.sin, lambda x: None, "returns no tensor"),
    ],
)
def test_a_mistake_is_named(kernel, reference, message):
    with pytest.raises(CannotCompare, match=message):
        drafted(reference, randn(3, 5), kernel=kernel)


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2


class Factor(enum.Enum):
    TWO = 2


extension = types.ModuleType("built_on_the_spot")
extension.double = lambda x: x + x


def test_every_kind_of_function_is_spelled():
    two, x = 2, randn(3, 5)

    def local(x, by=two):
        return x * by * math.cos(0)

    partial = functools.partial(torch.mul, other=2)
    comparisons = [
        wf.compare(Doubling.apply, local, (x,)),
        wf.compare(extension.double, partial, (x,)),
        wf.compare(lambda x: x * two, lambda x: x / 0.5, (x,), name="two"),
        wf.compare(torch.ops.aten.mul.Scalar, torch.Tensor.mul, (x, 2)),
        wf.compare(
            lambda x, by: x * by.value,
            lambda x, by: functional.relu(x * 0) + 2 * x,
            (x, Factor.TWO),
        ),
    ]
    for comparison in comparisons:
        (draft,) = drafts(comparison)
        assert draft.target(x).equal(x * 2), draft.text
        assert draft.operator._reference(x).equal(x * 2), draft.text


def test_a_draft_imports_the_module_inside_a_package():
    (draft,) = drafts(wf.compare(torch.nn.functional.silu, functional.silu, (randn(3, 5),)))
    assert "import torch.nn.functional\n" in draft.text


def test_a_tensor_that_a_local_function_holds_is_refused():
    weight = randn(5)
    with pytest.raises(CannotCompare, match="weight is a Tensor that no module has by name"):
        drafted(lambda x: x * weight, randn(3, 5))


class Doubles(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.x = x
        return 2 * x

    @staticmethod
    def backward(context, gradient):
        return context.x.data.copy_(2 * gradient)


def test_an_input_that_the_backward_pass_overwrites_may_change():
    (draft,) = drafts(wf.compare(Doubles.apply, lambda x: 2 * x, (randn(5, 12),), gradients=True))
    assert draft.tensors()["x"]["may_change"]
