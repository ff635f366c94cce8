"""Which axes and integer arguments move together.

Those of equal value form a group. A move changes a smallest set of groups in a way that the
reference accepts, and each move becomes a size.
"""

import itertools
import math
import re
from dataclasses import dataclass
from typing import Literal

import torch

from wavefuzz._compare.documented import Documented
from wavefuzz._compare.example import TOTAL, Example, Slot, is_whole
from wavefuzz._compare.probe import Prober, are_same
from wavefuzz._compare.space import Space, block_size, plus

Group = tuple[Slot, ...]
Kind = Literal["scale", "shift", "blocks", "odd"]

_SMALL = 12
_MOST_SETS = 400
_NAMES_AN_AXIS = re.compile(r"(\w*_)?(dims?|axis|axes)\d*(_\d+)?|arg\d+(_\d+)?")
_IS_NO_SIZE = re.compile(r"ignore|seed|mode|bits|warps|stages|type|padding_idx", re.IGNORECASE)
_IS_A_COUNT = re.compile(
    r"(top_?)?k|.*(window|offset|shift|diagonal|group|chunk|block_?size).*", re.IGNORECASE
)
#: Kernels make a tile of it, and a tile's length is a power of two.
_IS_A_TILE = re.compile(r".*(chunk|block)_?size.*", re.IGNORECASE)
#: An odd one has a middle, which an even one might put on either side.
_IS_A_WIDTH = re.compile(r"(kernel|filter|neighbou?rhood)_?(size|width)", re.IGNORECASE)


@dataclass
class Move:
    kind: Kind
    groups: tuple[Group, ...]


@dataclass
class Hints:
    """What holds whatever the reference would accept."""

    documented: Documented
    ragged: list[Group]  #: Slots of ragged segments that stay together.
    #: The length of some offsets, and a batch that has a row for each of their segments.
    batches: list[tuple[Slot, Slot]]


def find_sizes(prober: Prober, others: list[Example], hints: Hints) -> Space:
    search = _Search(prober, others, hints)
    search.find_moves()
    # Splitting takes many probes, so it waits until the example has shrunk.
    if search.split_groups():
        search.moves.clear()
        search.find_moves()
    search.add_axes_of_one()
    return search.space()


def _is_tile(move: Move, values: list[int]) -> bool:
    slots = [slot for group in move.groups for slot in group]
    is_named = all(axis is None and _IS_A_TILE.fullmatch(name) for name, axis in slots)
    return is_named and all(value.bit_count() == 1 for value in values)


def _merged(group: Group, ties: list[Group]) -> list[Group]:
    """The smallest parts of the group that cut no tie."""
    merged: list[Group] = [(slot,) for slot in group]
    for tie in ties:
        if joined := [unit for unit in merged if set(unit) & set(tie)]:
            place = merged.index(joined[0])
            merged = [unit for unit in merged if unit not in joined]
            merged.insert(place, tuple(itertools.chain(*joined)))
    return merged


class _Search:
    def __init__(self, prober: Prober, others: list[Example], hints: Hints) -> None:
        self.prober, self.hints = prober, hints
        self.original = prober.example.slots()
        self.now = dict(self.original)
        self.moves: list[Move] = []
        self._unused: set[str] = set()
        self._heeded: dict[str, bool] = {}
        by_value: dict[tuple[int, ...], list[Slot]] = {}
        for slot, value in self.original.items():
            values = (value, *(other.slots()[slot] for other in others))
            if max(values) > 1 and value > 0 and self._may_be_size(slot):
                by_value.setdefault(values, []).append(slot)
        self.groups = [tuple(slots) for slots in by_value.values()]
        self.groups.sort(key=lambda group: -self.original[group[0]])

    def _may_be_size(self, slot: Slot) -> bool:
        name, axis = slot
        if axis is not None:
            return slot not in self.hints.documented.constants
        rank = max((tensor.ndim for tensor in self.prober.example.tensors.values()), default=0)
        is_axis = _NAMES_AN_AXIS.fullmatch(name) and self.original[slot] < rank
        return not is_axis and not _IS_NO_SIZE.search(name)

    def _moved(self, values: dict[Group, int]) -> dict[Slot, int]:
        return self.now | {slot: value for group, value in values.items() for slot in group}

    def _works(self, values: dict[Group, int]) -> bool:
        return self.prober.works(self._moved(values))

    def _shapes(self, values: dict[Group, int]) -> list[torch.Size]:
        return [tensor.shape for tensor in (self.prober.at(self._moved(values)) or {}).values()]

    def find_moves(self) -> None:
        for slots in self.hints.batches:
            groups = tuple(group for slot in slots for group in self.groups if slot in group)
            is_new = not any(set(groups) & set(move.groups) for move in self.moves)
            if is_new and len(groups) == 2 and self._shifts(groups):
                self.moves.append(Move("shift", groups))
        self._move_sets(1)  # That shrinks the example, which makes the rest cheap.
        for whole, blocks in itertools.combinations(self.groups, 2):
            is_new = not any({whole, blocks} & set(move.groups) for move in self.moves)
            if is_new and self._counts_blocks(whole, blocks):
                self.moves.append(Move("blocks", (whole, blocks)))
        for count in range(2, 5):
            self._move_sets(count)

    def _move_sets(self, count: int) -> None:
        for groups in itertools.islice(itertools.combinations(self.groups, count), _MOST_SETS):
            moving = {group for move in self.moves for group in move.groups}
            if moving.issuperset(groups):
                continue
            if any(set(move.groups) <= set(groups) for move in self.moves):
                continue
            if kind := self._kind_of_move(groups):
                self.moves.append(Move(kind, groups))

    def _counts_blocks(self, whole: Group, blocks: Group) -> bool:
        size = block_size(self.original[whole[0]], self.original[blocks[0]])
        if size is None or self._works({whole: 3 * size + 1, blocks: 3}):
            return False
        lengths = (size + 1, 3 * size, 3 * size + 1, 5 * size - 1)
        if not all(self._works({whole: n, blocks: -(-n // size)}) for n in lengths):
            return False
        self.now = self._moved({whole: 2 * size, blocks: 2})
        return True

    def _kind_of_move(self, groups: tuple[Group, ...]) -> Kind | None:
        values = {group: self.now[group[0]] for group in groups}
        kinds = {move.kind for move in self.moves if set(move.groups) & set(groups)}
        if kinds <= {"scale"} and self._scales(values):
            return "scale"
        if kinds <= {"shift"} and len(groups) > 1 and self._shifts(groups):
            return "shift"
        is_odd = len(groups) == 1 and not kinds and values[groups[0]] % 2 == 1
        return "odd" if is_odd and self._shifts(groups) else None

    def _shifts(self, groups: tuple[Group, ...]) -> bool:
        return all(self._works({g: self.now[g[0]] + by for g in groups}) for by in (2, 6))

    def _scales(self, values: dict[Group, int]) -> bool:
        """Leaves the groups as small as they will go. None goes to 1, which would broadcast."""
        has_shrunk = False
        for divisor in (64, 8, 2):
            while max(values.values()) * 2 > _SMALL * divisor:
                less = {group: value // divisor for group, value in values.items()}
                is_even = len(values) == 1 or all(v % divisor == 0 for v in values.values())
                if not is_even or min(less.values()) < 2 or not self._works(less):
                    break
                self.now, values, has_shrunk = self._moved(less), less, True
        if has_shrunk:
            return True
        double = {group: 2 * value for group, value in values.items()}
        half = {group: value // 2 for group, value in values.items()}
        moved = next((v for v in (double, half) if min(v.values()) > 1 and self._works(v)), None)
        return moved is not None and (len(values) > 1 or self._is_no_accident(values, moved))

    def _is_no_accident(self, values: dict[Group, int], moved: dict[Group, int]) -> bool:
        """One other length may fit only because a reshape then gives an axis that broadcasts."""
        ((group, value),) = values.items()
        others = [n for n in (value + 1, value - 1, 4 * value, value // 2, value // 4) if n > 1]
        works = (self._works({group: n}) for n in others if n != moved[group])
        return any(works) or moved[group] == 2  # A length of at most 4 has no other to try.

    def split_groups(self) -> bool:
        """Sizes may be equal by chance, as in a square matrix."""
        before = len(self.groups)
        ignored = self._ignored()
        self.groups = [part for group in self.groups for part in self._parts(group, ignored)]
        return len(self.groups) > before

    def _ignored(self) -> set[str]:
        """The reference cannot say how these relate to the rest, and the kernel may use them."""
        values = self.prober.inputs(self.now)
        results = self.prober.run(values)
        return {
            name
            for name, value in values.items()
            if are_same(results, self.prober.run(values | {name: None}))
            or (
                type(value) is int
                and are_same(results, self.prober.run(values | {name: 2 * value}))
                and not self._is_heeded_in_example(name)
            )
        }

    def _is_heeded_in_example(self, name: str) -> bool:
        """A block or a window that covers the whole of a small case makes no difference there."""
        if name not in self._heeded:
            values = self.prober.example.values
            self._heeded[name] = False
            if _IS_A_COUNT.fullmatch(name) and values[name] > 1:
                halved = self.prober.run(values | {name: values[name] // 2})
                self._heeded[name] = bool(halved) and not are_same(halved, self.prober.first)
        return self._heeded[name]

    def _is_spare(self, slot: Slot) -> bool:
        """Whether the reference reads only the start of the axis, as of a table or a cache."""
        name, axis = slot
        if axis is None or axis == TOTAL:
            return False
        values = self.prober.inputs(self.now)
        data, before = values[name], self.prober.run(values)
        after = self.prober.run(values | {name: torch.cat([data, data], axis)})
        if not before or not after:
            return False
        if name in after:
            after[name] = after[name].narrow(axis, 0, self.now[slot])
        if all(after[key].shape == before[key].shape for key in before):
            return are_same(before, after)
        # A result may be allocated like the tensor, and then grows with it though nothing is read.
        zeroed = self.prober.run(values | {name: torch.cat([data, torch.zeros_like(data)], axis)})
        return bool(data.float().any()) and are_same(after, zeroed)

    def _parts(self, group: Group, ignored: set[str]) -> list[Group]:
        heeded = [slot for slot in group if slot[0] not in ignored]
        if len(heeded) < 2:
            return [group]
        spare = tuple(filter(self._is_spare, heeded))
        units = _merged(group, [*self.hints.ragged, *self.hints.documented.ties(), spare])
        units = [unit for unit in units if set(unit) & set(heeded)]
        subsets = (
            tuple(slot for slot in group if any(slot in unit for unit in chosen))
            for count in range(1, len(units))
            for chosen in itertools.combinations(units, count)
        )
        value = self.now[group[0]]
        # Shrinking may have left a table no longer than this group needs.
        tables = [m.groups[0] for m in self.moves if len(m.groups) == 1 and m.groups[0] != group]
        room = {g: 2 * self.now[g[0]] for g in tables if all(map(self._is_spare, g))}
        for part in itertools.islice(subsets, _MOST_SETS):
            rest = tuple(slot for slot in group if slot not in part)
            # If either may be the larger, then neither is merely cut to the other's length.
            if not self._works(room | {part: 2 * value}):
                continue
            if self._share_indices(part, rest):
                continue
            goes_down = value > 3 and self._works(room | {part: value // 2})
            # A batch may equal a constant, such as two coordinates, and then only it can grow.
            is_stuck = value <= 3 and not self._works({group: 2 * value})
            grows = is_stuck and self._shapes(room) != self._shapes(room | {part: 2 * value})
            if goes_down or grows or self._works(room | {rest: 2 * value}):
                return [*self._parts(part, ignored), *self._parts(rest, ignored)]
            if not set(part) <= set(spare) and self._may_outgrow(part, rest):
                self.now = self._moved({part: 4 * value})  # That leaves the others room to grow.
                return [part, rest]
        return [group]

    def _share_indices(self, *parts: Group) -> bool:
        """Whether one tensor of indices points into both, which makes them one size."""
        value = self.now[parts[0][0]]

        def accepts(changes: dict[Group, int], name: str, index: int) -> bool:
            values = self.prober.inputs(self._moved(changes))
            return bool(self.prober.run(values | {name: torch.full_like(values[name], index)}))

        both = dict.fromkeys(parts, 2 * value)
        return any(
            not any(accepts({part: 2 * value}, name, value) for part in parts)
            and all(self._works({part: 2 * value}) for part in parts)
            and accepts(both, name, value)
            for name, tensor in self.prober.example.tensors.items()
            if is_whole(tensor) and tensor.itemsize > 2
        )

    def _may_outgrow(self, larger: Group, smaller: Group) -> bool:
        """As heads do those that share their keys, and a table the indices that write into it."""
        tensors, value = self.prober.example.tensors, self.now[larger[0]]
        are_indices = any(is_whole(tensors.get(name)) for name, _ in smaller)
        are_inner = any(
            axis is not None and 0 < axis < tensors[name].ndim - 1 for name, axis in smaller
        )
        more = self._shapes({larger: 3 * value})
        grows = more not in ([], self._shapes({})) and self._works({larger: 4 * value})
        return (are_inner or are_indices) and grows

    def add_axes_of_one(self) -> None:
        """Any can be broadcast, so only a leading or a documented one is taken for a size."""
        if not self.hints.ragged:
            self._add_batch()
        for tie in self.hints.documented.ties():
            is_one = all(self.now[slot] == 1 for slot in tie)
            if is_one and not (self.hints.ragged and any(axis == 0 for _, axis in tie)):
                self._add_if_free(tie)

    def _add_if_free(self, group: Group) -> bool:
        if is_free := self._works({group: 2}) and self._works({group: 3}):
            self.now = self._moved({group: 2})
            self.moves.append(Move("scale", (group,)))
        return is_free

    def _add_batch(self) -> None:
        tensors = self.prober.example.tensors
        grouped = {slot for group in self.groups for slot in group}
        grouped |= self.hints.documented.constants
        ones = [name for name in tensors if self.now.get((name, 0)) == 1]
        ones = [name for name in ones if tensors[name].ndim > 1 and (name, 0) not in grouped]
        if not ones or ones[0] != next(iter(tensors)):
            return
        alike = [name for name in ones if tensors[name].ndim == tensors[ones[0]].ndim]
        for names in (ones, alike):
            if self._add_if_free(tuple((name, 0) for name in names)):
                return

    def _is_a_size(self, move: Move) -> bool:
        """An integer on its own may as well be a code, or a tile that the reference ignores."""
        slots = [slot for group in move.groups for slot in group]
        if any(axis is not None for _, axis in slots):
            return not {name for name, _ in slots} <= self._unused
        before, value = self.prober.at(self.now), self.now[slots[0]]
        for other in (value + 2,) if move.kind == "odd" else (2 * value, value // 2):
            after = self.prober.at(self._moved({move.groups[0]: other}))
            if before and after and not are_same(before, after):
                is_reshaped = any(before[key].shape != after[key].shape for key in before)
                name = slots[0][0]
                return is_reshaped or any(p.fullmatch(name) for p in (_IS_A_COUNT, _IS_A_WIDTH))
        return self._is_heeded_in_example(slots[0][0])

    def _is_odd_width(self, move: Move) -> bool:
        (slot, *others) = (slot for group in move.groups for slot in group)
        is_width = not others and slot[1] is None and bool(_IS_A_WIDTH.fullmatch(slot[0]))
        return move.kind == "odd" or (is_width and self.original[slot] % 2 == 1)

    def space(self) -> Space:
        space = Space(formulas={slot: str(value) for slot, value in self.original.items()})
        self._unused = self._ignored()
        # What is left of each group's value, in the example and now, once sizes are taken out.
        left = {g: [self.original[g[0]], self.now[g[0]]] for m in self.moves for g in m.groups}
        terms: dict[Group, list[str]] = {group: [] for group in left}
        for move in self.moves:
            if not self._is_a_size(move):
                continue
            columns = list(zip(*(left[group] for group in move.groups), strict=True))
            if move.kind == "blocks":
                whole, blocks = move.groups
                name, size = space.add(*left[whole]), block_size(*columns[0]) or 1
                space.formulas |= dict.fromkeys(whole, name)
                space.formulas |= dict.fromkeys(blocks, f"({name} + {size - 1}) // {size}")
                continue
            if self._is_odd_width(move):
                (group,) = move.groups
                name = space.add(*((value + 1) // 2 for value in left[group]))
                space.formulas |= dict.fromkeys(group, f"2 * {name} - 1")
                continue
            is_scale = move.kind == "scale"
            values = [math.gcd(*column) if is_scale else min(column) for column in columns]
            name = space.add(*values)
            space.sizes[name].is_power_of_two = _is_tile(move, values)
            for group in move.groups:
                pairs = zip(left[group], values, strict=True)
                left[group] = [a // b if is_scale else a - b for a, b in pairs]
                terms[group].append(name)
                rest = left[group][0]
                product = " * ".join([str(rest)] * (rest != 1) + terms[group])
                formula = product if is_scale else plus(" + ".join(terms[group]), rest)
                space.formulas |= dict.fromkeys(group, formula)
        if min(space.small().values(), default=1) < 1 or not self.prober.works(
            space.at(space.small())
        ):
            for each in space.sizes.values():
                each.small = each.example
        for name in [name for name, each in space.sizes.items() if each.example < 1]:
            space.freeze(name)
        return space
