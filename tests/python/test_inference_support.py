"""Drafts for the tests of inference. Each is imported, and can be asked about itself."""

import sys
from pathlib import Path

import pytest
import torch
from running import BUILD

sys.path.insert(0, str(BUILD / "share/wavefuzz/python"))

import wavefuzz as wf
from wavefuzz import _operators
from wavefuzz._compare.draft import drafts_of
from wavefuzz._compare.trial import Device


class Drafted:
    def __init__(self, draft):
        self.text, self.notes = draft.text, draft.notes
        self.names = {}
        exec(draft.text, self.names)
        target = _operators.targets.pop()
        self.target, self.operator = target.function, target.operator
        self.parameters = self.operator._parameters
        self.example = self.operator._examples[0]

    def tensors(self, **changes):
        declared = self.operator._declare(wf.Params(self.example | changes))
        return {name: tensor.spec for name, tensor in declared.items()}

    def shapes(self, **changes):
        return {k: [n for n, _, _ in spec["shape"]] for k, spec in self.tensors(**changes).items()}

    def sizes(self):
        return [name for name, p in self.parameters.items() if p.kind == "size"]

    def independent(self):
        return [name for name, p in self.parameters.items() if p.independent]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(sys, "path", list(sys.path))


def drafts(comparison):
    return [Drafted(draft) for draft in drafts_of(comparison, Path(__file__), Device())]


def drafted(reference, *args, kernel=None):
    (draft,) = drafts(wf.compare(kernel or reference, reference, args, name="tried"))
    return draft
