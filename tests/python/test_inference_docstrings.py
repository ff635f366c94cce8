"""What wf.compare learns from a kernel's docstring."""

import pytest
import torch
from test_inference_support import drafted
from test_inference_support import seeded as seeded
from torch import randn
from torch.nn import functional


def attention(q, k, v):
    return (q @ k.mT).softmax(-1) @ v


def with_docstring(docstring, heads=3):
    def kernel(query, key, value):
        return attention(query, key, value)

    kernel.__doc__ = docstring
    return drafted(attention, *(randn(2, heads, 10, 16) for _ in range(3)), kernel=kernel)


@pytest.mark.parametrize(
    "docstring",
    [
        "query, key, value: (B, H, T, D)",
        """Attention.

        Args:
            query (torch.Tensor):
                Of shape `[B, H, T, D]`.
            key: Keys (not normalized) of shape [B, H, T, D]
            value (Optional[Tensor]): `[B, H, T, D]`
        """,
        ":param query: [B, H, T, D]\n:param key: [B, H, T, D]\n:param value: [B, H, T, D]",
    ],
)
def test_axes_that_share_a_symbol_are_one_size_of_that_name(docstring):
    assert with_docstring(docstring).sizes() == ["B", "H", "T", "D"]


def test_other_symbols_part_and_a_number_stays():
    draft = with_docstring("query: [B, H, T, 16]\nkey: [B, H, S, 16]\nvalue: [B, H, S, V]")
    assert draft.sizes() == ["B", "H", "T", "S", "V"]
    assert draft.notes == ["these stay as in the example: q.shape[3]=16, k.shape[3]=16"]


@pytest.mark.parametrize(
    "docstring",
    [
        "query, key, value: [B, T, D]",
        "query, key, value: [B, H, T, 64]",
        "query, key, value: [N, N, N, N]",
        "query, key, value: [B, H, T, D] or [B, T, H, D]",
        "query, key, value: [B, ..., T, D]",
    ],
)
def test_a_shape_that_the_example_does_not_bear_out_is_ignored(docstring):
    assert with_docstring(docstring).sizes() == with_docstring(None).sizes()


def test_a_documented_axis_of_one_varies():
    assert "H" in with_docstring("query, key, value: [B, H, T, D]", heads=1).sizes()


def test_only_the_documented_types_are_tried():
    assert with_docstring("query: fp32 or bfloat16").parameters["dtype"].options == ("fp32", "bf16")
    assert len(with_docstring("query: is rounded to bf16").parameters["dtype"].options) == 3


def test_a_state_that_is_named_apart_from_its_filter_may_be_longer():
    def update(x, state, weight):
        """
        state: (..., dim, state_len)
        weight: (dim, width)
        """
        whole = torch.cat([state, x], -1)
        return functional.conv1d(whole, weight[:, None], groups=len(weight))[..., -x.shape[-1] :]

    draft = drafted(update, randn(7, 64, 5), randn(7, 64, 2), randn(64, 3))
    assert 'r.at_most("width", r.state_len + 1)' in draft.text
