"""What wf.compare takes integer tensors for."""

import pytest
import torch
from test_inference_support import drafted
from test_inference_support import seeded as seeded
from torch import randn

import wavefuzz as wf


def test_indices_know_their_axis_sentinel_and_uniqueness():
    ids = torch.tensor([3, -1, 3, 40, 7])
    gathered = drafted(lambda x, ids: x[ids] * (ids >= 0)[:, None], randn(50, 8), ids)
    assert 'wf.indices((p.ids_length,), below=p.rows, dtype="int64", sentinel=-1)' in gathered.text

    def store(cache, x, slots):
        cache[slots] = x

    stored = drafted(store, randn(100, 8), randn(5, 8), torch.tensor([3, 9, 1, 77, 5]))
    assert "unique=True" in stored.text
    assert stored.tensors()["cache"]["role"] == "inout"
    assert "approximate" not in stored.tensors()["cache"]
    assert "wf.permutation" in drafted(lambda x, at: x[at], randn(9, 2), torch.randperm(9)).text


def test_offsets_become_a_ragged_list():
    def sums(x, offsets, max_length):
        return torch.stack([part.sum(0) for part in x.split(offsets.diff().tolist())])

    draft = drafted(sums, randn(30, 16), torch.tensor([0, 4, 19, 30]), 15)
    assert draft.example["lengths"] == [4, 15, 11]
    assert draft.shapes(lengths=[0, 2]) == {"x": [2, 16], "offsets": [3], "out": [2, 16]}
    assert "max(lengths)" in draft.text
    assert len(draft.independent()) == 1  # The width.


def test_a_permutation_of_a_product_stays_within_its_type():
    def gathered(x, order, rows, k):
        return x[order.long()].view(rows, k, x.shape[1]).sum(1)

    draft = drafted(gathered, randn(24, 16), torch.randperm(24).int(), 8, 3)
    assert "r.require(r.rows * r.k <= 2**31" in draft.text


def test_two_ragged_lists_keep_one_count():
    def sums(x, y, x_offsets, y_offsets):
        parts = (
            x[x_offsets[i] : x_offsets[i + 1]].sum(0) + y[y_offsets[i] : y_offsets[i + 1]].sum(0)
            for i in range(len(x_offsets) - 1)
        )
        return torch.stack(list(parts))

    offsets = torch.tensor([0, 4, 19, 30]), torch.tensor([0, 2, 3, 21])
    draft = drafted(sums, randn(30, 16), randn(21, 16), *offsets)
    assert 'r.length("lengths2", len(r.lengths))' in draft.text
    empty = drafted(sums, randn(30, 16), randn(0, 16), offsets[0], offsets[1] * 0)
    assert empty.shapes(lengths=[1, 2])["y_offsets"] == [3]


def test_lengths_beside_their_starts_need_no_telling_name():
    def sums(x, begin, ranks):
        return torch.stack([x[a : a + n].sum(0) for a, n in zip(begin, ranks, strict=True)])

    draft = drafted(sums, randn(30, 16), torch.tensor([0, 4, 19]), torch.tensor([4, 15, 11]))
    assert "formula=lambda i: p.lengths[i]" in draft.text


def test_indices_may_be_padded_with_their_bound():
    def picked(x, indices):
        return x * x.new_zeros(len(x), x.shape[1] + 1).scatter(1, indices, 1)[:, :-1]

    indices = torch.tensor([[3, 20, 20], [5, 1, 20], [0, 7, 9], [2, 20, 20]])
    assert "unique=True, sentinel=p.cols" in drafted(picked, randn(4, 20), indices).text


def test_a_vector_that_counts_up_and_shows_no_bound_goes_on_counting():
    draft = drafted(lambda x, slots: 2 * x, randn(7, 20), torch.arange(7))
    assert "formula=lambda i: i)" in draft.text
    draft = drafted(lambda x, pivots: x[pivots - 1], randn(7, 20), torch.arange(7) + 1)
    assert "formula=lambda i: i + 1)" in draft.text


def test_counts_that_fill_the_rows_need_no_telling_name():
    def grouped(x, weight, load):
        return torch.cat([a @ b for a, b in zip(x.split(load.tolist()), weight, strict=True)])

    draft = drafted(grouped, randn(40, 16), randn(5, 16, 9), torch.tensor([7, 12, 3, 10, 8]))
    assert draft.shapes(lengths=[2, 0, 1])["weight"][0] == 3
    assert draft.operator._work(wf.Params(draft.example)) < 10**6


@pytest.mark.parametrize("has_offsets", [False, True])
def test_a_padded_batch_bounds_the_segments_that_are_packed_from_it(has_offsets):
    def from_lengths(x, lens):
        return torch.cat([row[:n] for row, n in zip(x, lens, strict=True)])

    def from_offsets(x, cu_seqlens):
        return torch.cat([x[i, :n] for i, n in enumerate(cu_seqlens.diff())])

    reference, table = (from_offsets, [0, 9, 39, 43]) if has_offsets else (from_lengths, [9, 30, 4])
    draft = drafted(reference, randn(3, 50, 32), torch.tensor(table))
    shapes = draft.shapes(lengths=[2, 5])
    assert (shapes["x"], shapes["out"]) == ([2, 50, 32], [7, 32])
    assert 'r.at_most("lengths", r.x_dim1)' in draft.text


def test_axes_that_one_tensor_of_indices_points_into_are_one_size():
    def difference(a, b, ids):
        return (a.gather(1, ids) - b.gather(1, ids))[:, 0] + a.mean(1) + b.mean(1)

    draft = drafted(difference, randn(9, 40), randn(9, 40), torch.randint(40, (9, 1)))
    assert draft.shapes(cols=7)["b"] == [9, 7]


def test_a_table_may_be_longer_than_the_permutation_that_writes_into_it():
    order = torch.randperm(9)
    written = drafted(lambda x, at, y: x.index_copy(0, at, y), randn(9, 5), order, randn(9, 5))
    assert 'r.at_most("at_length", r.rows)' in written.text
    assert drafted(lambda x, at: x[at], randn(9, 5), order).sizes() == ["rows", "cols"]


def paged_means(cache, table, lens):
    rows = (
        cache[pages].flatten(0, 1).narrow(0, 0, n) for pages, n in zip(table, lens, strict=True)
    )
    return torch.stack([row.mean(0) for row in rows])


def test_lengths_reach_all_that_their_pages_hold():
    table, lens = torch.randint(40, (3, 7)), torch.tensor([100, 9, 77])
    draft = drafted(paged_means, randn(40, 16, 5), table, lens)
    assert "integers=(1, p.table_dim1 * p.cache_dim1)" in draft.text
