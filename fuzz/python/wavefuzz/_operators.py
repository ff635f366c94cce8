"""Operators and their targets, as a user's file defines them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args, overload

from wavefuzz._parameters import Parameter, Params, Rules
from wavefuzz._tensors import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])
Declare = Callable[[Params], Mapping[str, Tensor]]
ApplyRules = Callable[[Rules], None]
CountWork = Callable[[Params], float]
Accumulator = Literal["fp32", "fp16", "bf16"]
Rounding = Literal["nearest_even", "nearest_away", "toward_zero"]


@dataclass(frozen=True)
class Target:
    operator: "Operator"
    function: Callable[..., Any]
    rules: ApplyRules | None
    exact: bool
    accumulator: str | None
    rounding: str | None
    configs: Sequence[object]
    reset: Callable[[], object] | None
    caches: Sequence[str]
    variants: Mapping[str, Mapping[str, str]]
    on_host: bool
    declines: bool


#: In the order of definition.
targets: list[Target] = []


class Operator:
    """A contract. Its methods are decorators, and leave the function as it is."""

    def __init__(
        self, name: str, parameters: Mapping[str, Parameter], declare: Declare | None
    ) -> None:
        self.name = name
        self._parameters = parameters
        self._declare = declare  # None for a bundled operator.
        self._reference: Callable[..., Any] | None = None
        self._reference_on_device = self._reference_declines = False
        self._check: Callable[..., Any] | None = None
        self._examples: list[dict[str, object]] = []
        self._gradients: bool | Sequence[str] = False
        self._is_exact = False
        self._rules: ApplyRules | None = None
        self._work: CountWork | None = None

    @overload
    def reference(self, function: Function, /) -> Function: ...

    @overload
    def reference(
        self, /, *, on_device: bool = False, declines: bool = False
    ) -> Callable[[Function], Function]: ...

    def reference(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        on_device: bool = False,
        declines: bool = False,
    ) -> Callable[..., Any]:
        """Computes the expected outputs from CPU tensors, with PyTorch or NumPy.

        on_device: it gets them on the device, in their own types, and may be another kernel.
        declines: a case on which it raises is skipped, and is no mistake in the operator.
        """

        def register(function: Function) -> Function:
            if self._declare is None or self._reference is not None:
                raise ValueError(f"operator {self.name} has a reference already")
            self._reference = function
            self._reference_on_device, self._reference_declines = on_device, declines
            return function

        return register if function is None else register(function)

    def check(self, function: Function) -> Function:
        """Asserts a property of the outputs that it takes, where several answers are right.

        It gets inputs and outputs on the CPU. The reference need not give those outputs.
        """
        if self._declare is None or self._check is not None:
            raise ValueError(f"operator {self.name} has a check already, or is bundled")
        self._check = function
        return function

    def example(self, **parameters: object) -> None:
        """Adds a call that runs first, and that fuzzing varies."""
        if self._declare is None:
            raise ValueError(f"operator {self.name} is bundled; pass its cases with --corpus")
        self._examples.append(parameters)

    def rules(self, function: ApplyRules) -> ApplyRules:
        """States the preconditions."""
        if self._declare is None or self._rules is not None:
            raise ValueError(f"operator {self.name} has rules already; see target(rules=...)")
        self._rules = function
        return function

    def work(self, function: CountWork) -> CountWork:
        """Counts a call's arithmetic, where that far outnumbers its elements, for pacing."""
        if self._declare is None or self._work is not None:
            raise ValueError(f"operator {self.name} counts its work already")
        self._work = function
        return function

    @overload
    def target(self, function: Function, /) -> Function: ...

    @overload
    def target(
        self,
        /,
        *,
        rules: ApplyRules | None = None,
        exact: bool = False,
        accumulator: Accumulator | None = None,
        rounding: Rounding | None = None,
        configs: Sequence[object] = (),
        reset: Callable[[], object] | None = None,
        caches: Sequence[str] = (),
        variants: Mapping[str, Mapping[str, str]] | None = None,
        on_host: bool = False,
        declines: bool = False,
    ) -> Callable[[Function], Function]: ...

    def target(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        rules: ApplyRules | None = None,
        exact: bool = False,
        accumulator: Accumulator | None = None,
        rounding: Rounding | None = None,
        configs: Sequence[object] = (),
        reset: Callable[[], object] | None = None,
        caches: Sequence[str] = (),
        variants: Mapping[str, Mapping[str, str]] | None = None,
        on_host: bool = False,
        declines: bool = False,
    ) -> Callable[..., Any]:
        """Marks an implementation. It gets the tensors and parameters that it names.

        rules: narrows the parameters to those that it supports.
        exact: its order of accumulation is not the reference's, so data must be whole numbers.
        accumulator: the type of its products and partial sums, if not the bundled operator's.
        rounding: how it narrows fp32 to fp16 or bf16, if not as the bundled operator does.
        configs: what its tuner chooses from. It gets each in turn as `config`.
        reset: forgets its state, before each case.
        caches: environment variables that name its cache directories.
        variants: settings of the environment, by name, each fuzzed as `target@name`.
        on_host: it is meant to launch no device code, so that is no error.
        declines: an assertion or another clear refusal declines the case, and is no finding.
        """
        for given, words in (accumulator, get_args(Accumulator)), (rounding, get_args(Rounding)):
            if given is not None and self._declare is not None:
                raise ValueError(f"{given!r}: only a bundled operator's reference can follow this")
            if given is not None and given not in words:
                raise ValueError(f"{given!r} is not one of {', '.join(words)}")
        if isinstance(caches, str):
            raise TypeError(f"caches is a list, such as [{caches!r}]")
        if not all(variable.isidentifier() for variable in caches):
            raise ValueError(f"caches={caches!r}: give the names of environment variables")
        for name, variables in (variants or {}).items():
            if not name.isidentifier() or not all(isinstance(v, str) for v in variables.values()):
                raise ValueError(f"variant {name!r}: give a plain name, and text for each variable")

        def register(function: Function) -> Function:
            if not function.__name__.isidentifier():
                raise ValueError("a target needs a name, so define it with def")
            target = Target(
                self,
                function,
                rules,
                exact,
                accumulator,
                rounding,
                list(configs),
                reset,
                caches,
                variants or {},
                on_host,
                declines,
            )
            targets.append(target)
            return function

        return register if function is None else register(function)


def operator(
    *,
    gradients: bool | Sequence[str] | Parameter = False,
    exact: bool | Parameter = False,
    **parameters: Parameter,
) -> Callable[[Declare], Operator]:
    """Defines an operator. The function maps parameters to a dict of tensors, by name.

    It runs many times for each case, on sizes of any magnitude, so it must only describe.
    `gradients` also compares the target's autograd with the reference's, for all floating-point
    tensors or those that it names. `exact` frees the sign of zero in every output.
    """
    # Either name may also be a parameter's.
    switches = {"gradients": gradients, "exact": exact}
    parameters |= {name: v for name, v in switches.items() if isinstance(v, Parameter)}
    if isinstance(gradients, str):
        raise TypeError(f"gradients is True or a list, such as [{gradients!r}]")
    is_sliced = any(getattr(parameter, "sliced", False) for parameter in parameters.values())
    taken = ("config", "start", "total") if is_sliced else ("config",)
    if (reduced := sum(getattr(p, "reduced", False) for p in parameters.values())) > 1:
        raise ValueError("only one size may be reduced")
    for name, parameter in parameters.items():
        if not isinstance(parameter, Parameter):
            raise TypeError(f"{name} is {parameter!r}; give size(...), one_of(...) or flag()")
        if (
            name in taken
            or name.startswith("_")
            or hasattr(Rules, name)
            or (reduced and name == "counts")
        ):
            raise ValueError(f"the parameter name {name!r} is taken")

    def define(declare: Declare) -> Operator:
        made = Operator(declare.__name__, parameters, declare)
        made._gradients = False if isinstance(gradients, Parameter) else gradients
        made._is_exact = exact is True
        return made

    return define


def bundled(name: str) -> Operator:
    """An operator from `wavefuzz list`, to write targets for."""
    return Operator(name, {}, None)
