"""What a script includes if it needs it. Each is as short as it can be read."""

#: By name: the imports that it needs, and its text.
SNIPPETS: dict[str, tuple[list[str], str]] = {
    "unpack": (
        ["import base64", "import zlib"],
        """\
def unpack(text):
    return torch.frombuffer(bytearray(zlib.decompress(base64.b64decode(text))), dtype=torch.uint8)
""",
    ),
    "unfold": (
        [],
        """\
def unfold(data, *axes):  # Along each axis, `period` items come `times` times, and then the `tail`.
    for axis, (period, times, tail) in enumerate(axes):
        head, rest = data.split([period, tail], axis)
        data = torch.cat([head.tile(times, *[1] * (data.dim() - axis - 1)), rest], axis)
    return data
""",
    ),
    "outputs": (
        [],
        """\
def outputs(result, *names):  # A function returns one output, a tuple of them, or a dict.
    is_many = isinstance(result, (tuple, list))
    return result if isinstance(result, dict) else dict(zip(names, result if is_many else [result]))
""",
    ),
    "pin": (
        [],
        """\
def pin(choice, run=TUNER.run):  # Each autotuner takes this configuration, and times none.
    def pinned(tuner, *args, **kwargs):
        tuner.configs = [tuner.configs[choice % len(tuner.configs)]]
        return run(tuner, *args, **kwargs)
    TUNER.run = pinned
""",
    ),
    "pin_offered": (
        ["from unittest import mock"],
        """\
def pin_offered(choice, run=TUNER.run):  # Each autotuner takes this one of those it would time.
    def pinned(tuner, *args, **kwargs):
        tuner.nargs = dict(zip(tuner.arg_names, args))
        offered = tuner.prune_configs(kwargs) if tuner.configs[1:] else tuner.configs
        with mock.patch.object(tuner, "configs", [offered[choice % len(offered)]]):
            return run(tuner, *args, **kwargs)
    TUNER.run = pinned
""",
    ),
    "Guards": (
        ["import traceback", "from torch.utils._python_dispatch import TorchDispatchMode"],
        """\
class Guards(TorchDispatchMode):  # Puts each new tensor between margins of poison.
    made = []
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        t = op(*args, **kwargs or {})
        if op.is_view or op._schema.is_mutable or not torch.is_tensor(t):
            return t
        memory = t.new_full([t.untyped_storage().nbytes() + 2**17], POISON, dtype=torch.uint8)
        at = [f for f in traceback.extract_stack() if f.filename == __file__][-2]
        self.made.append((memory, f"made at line {at.lineno}: {at.line}"))
        inside = memory[2**16:].view(t.dtype).as_strided(t.shape, t.stride())
        return inside if "empty" in str(op) else inside.copy_(t)
    def __exit__(self, *error):
        super().__exit__(*error)
        for memory, origin in [self.made.pop() for _ in self.made[:]]:
            margins = torch.cat([memory[:2**16], memory[-2**16:]])
            assert (margins == POISON).all(), f"a write outside a tensor {origin}"
""",
    ),
}

FILLS = "\n\ntorch.use_deterministic_algorithms(True, warn_only=True)  # torch.empty now gives NaN."

#: Under a mode that lacks this, torch.compile runs eager code.
KEEPS_COMPILING = "    ignore_compile_internals = classmethod(lambda _: True)\n"
