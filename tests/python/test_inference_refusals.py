"""What wf.compare learns from the sizes that a kernel's launcher refuses."""

import contextlib

import pytest
from test_inference_support import drafted
from test_inference_support import seeded as seeded
from torch import randn

import wavefuzz as wf


class Launcher:
    def __call__(self, x):
        if not self.accepts(x.shape[1]):
            raise self.error("not supported")
        with wf.compiling() if self.compiles else contextlib.nullcontext():
            self.widths.add(x.shape[1])
        return 2 * x


launcher = Launcher()  # A draft imports its kernel by name.


def with_launcher(accepts, compiles=True, error=ValueError):
    """Also returns the widths that the kernel ran on."""
    vars(launcher).update(accepts=accepts, compiles=compiles, error=error, widths=set())
    return drafted(lambda x: 2 * x, randn(5, 64), kernel=launcher), launcher.widths


def test_a_multiple_becomes_a_rule_though_the_kernel_runs_only_on_the_example():
    draft, ran = with_launcher(lambda cols: cols % 16 == 0)
    assert 'r.multiple_of("cols", 16)' in draft.text
    assert draft.notes == ["the kernel refuses a call unless cols is a multiple of 16"]
    assert ran == {64}


def test_powers_of_two_start_at_the_least_that_is_accepted():
    draft, _ = with_launcher(lambda cols: cols >= 16 and cols.bit_count() == 1)
    assert draft.parameters["cols"].options[:3] == (16, 32, 64)


@pytest.mark.parametrize(
    "accepts", [lambda n: n <= 64 or n % 64 == 0, lambda n: n >= 5, lambda n: n == 64]
)
def test_another_refusal_is_left_to_the_fuzzer(accepts):
    draft, _ = with_launcher(accepts)
    assert (draft.parameters["cols"].low, draft.notes) == (1, [])


def test_an_error_that_is_no_refusal_is_left_to_be_found():
    assert not with_launcher(lambda cols: cols % 16 == 0, error=IndexError)[0].notes


def test_a_kernel_that_needs_no_compiler_gets_no_other_size():
    assert with_launcher(lambda cols: True, compiles=False)[1] == {64}
