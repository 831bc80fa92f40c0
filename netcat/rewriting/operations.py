"""The protocol of an operation, which the checker, the learner and ``Refinement`` share.

An operation is a plain function of a grammar and further arguments. It returns an arrow into the grammar or
out of it, a refinement of it, a span whose left leg ends at it, a new network, or ``None`` where it does not
apply. The values of each argument follow from the parameter's name, or from ``declare_arguments``.
"""

import inspect
import os
import runpy
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, combinations
from typing import Any, Self

import attrs

from netcat.algebra.morphisms import inverse
from netcat.algebra.splitting import Portion
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.rewriting.calls import OperationCall, OperationFunction, get_operation_name
lazy from netcat.algebra.limits import Span
lazy from netcat.logic.terms import Sort, get_names
lazy from netcat.parsing.search import homomorphisms
lazy from netcat.rewriting.double_pushout import Rewrite

type DeclaredValues = Iterable[Any] | Callable[..., Iterable[Any]]

DECLARATION_ATTRIBUTE = "declared_arguments"
LOADED_MODULE_NAME = "<operations>"


def declare_arguments[Function: OperationFunction](
    **domains: DeclaredValues,
) -> Callable[[Function], Function]:
    """Return a decorator that declares the values to try for an operation's parameters.

    ``laws.check_operation``, ``learn`` and ``Refinement.generate_applications`` use the declaration. It is
    not needed for a parameter with a default, or one whose name ends in ``node``, ``hook``, ``edge`` or
    ``label`` (one element of the grammar), in the plural of one of those (a list), or in ``portion``.

    Args:
        **domains: For each parameter, its values, or a function that returns them. The function takes the
            grammar and, by name, any of the operation's earlier parameters.

    >>> from netcat import split_node
    >>> @declare_arguments(edge=lambda grammar, hook: [e for e in grammar.edges if hook in grammar.edges[e]])
    ... def isolate_edge(grammar, hook, edge):
    ...     return split_node(grammar, hook, [edge])
    >>> grammar = Network({"s": [1], "t": [2], "u": [3]}, {"x": (1, 2, "a"), "y": (1, 3, "a")})
    >>> list(Operation.build_from_function(isolate_edge).generate_calls(grammar))[-2:]
    [isolate_edge(hook=2, edge='x'), isolate_edge(hook=3, edge='y')]
    """
    declarations: dict[str, DeclaredValues] = {}
    for parameter, values in domains.items():
        if not callable(values) and not isinstance(values, Iterable):
            raise BadInput(f"{parameter} must be a list of values or a function, got {format_value(values)}")
        declarations[parameter] = values if callable(values) else tuple(values)

    def decorate(function: Function) -> Function:
        known_parameters = [parameter.name for parameter in _list_parameters(function)]
        for parameter in declarations.keys() - known_parameters:
            raise BadInput(f"{get_operation_name(function)} has no parameter {parameter!r} after the grammar")
        setattr(function, DECLARATION_ATTRIBUTE, _get_declarations(function) | declarations)
        return function

    return decorate


@attrs.frozen
class ArgumentDomain:
    """The values of one parameter of an operation.

    Attributes:
        sort: The sort of element that the parameter's name implies, or ``None``.
        is_list: Whether the name implies a list of such elements.
        declared_values: The declaration, which takes precedence over the name. If this and ``sort`` are
            both ``None``, the values are portions.
    """

    sort: Sort | None = None
    is_list: bool = False
    declared_values: DeclaredValues | None = None

    @property
    def is_portion(self) -> bool:
        """Whether the values are portions of the grammar."""
        return self.sort is None and self.declared_values is None

    def generate_values(self, grammar: Network, earlier_arguments: Mapping[str, Any]) -> Iterable[Any]:
        """Return the values for ``grammar``, lazily, and with shorter lists first."""
        if callable(self.declared_values):
            names = [parameter.name for parameter in _list_parameters(self.declared_values)]
            keywords = {name: earlier_arguments[name] for name in names if name in earlier_arguments}
            return self.declared_values(grammar, **keywords)
        if self.declared_values is not None:
            return self.declared_values
        if self.sort is None:
            return _generate_node_portions(grammar)
        elements = get_names(grammar, self.sort)
        return map(list, _generate_subsets(list(elements))) if self.is_list else elements


@attrs.frozen
class Operation:
    """An operation's ``function``, with the ``domains`` of the parameters that a caller must choose."""

    function: OperationFunction
    domains: Mapping[str, ArgumentDomain]

    @classmethod
    def build_from_function(cls, function: OperationFunction, supplied: Iterable[str] = ()) -> Self:
        """Find the domains of the parameters of ``function``, except those that the caller has ``supplied``.

        Raises:
            BadInput: If a required parameter has no domain.
        """
        if not callable(function):
            raise BadInput(f"operation must be a function, got {format_value(function)}")
        declarations = _get_declarations(function)
        supplied = set(supplied)
        domains = {}
        for parameter in _list_parameters(function):
            name = parameter.name
            if name in supplied or (name not in declarations and parameter.default is not parameter.empty):
                continue
            sort, is_list = _parse_parameter_name(name)
            if sort is None and name.rpartition("_")[2] != "portion" and name not in declarations:
                raise BadInput(
                    f"parameter {name!r} of {get_operation_name(function)} has no known values: "
                    "name it node, hook, edge, label, their plural or portion, "
                    f"or use @declare_arguments({name}=[...])"
                )
            domains[name] = ArgumentDomain(sort, is_list, declarations.get(name))
        return cls(function, frozendict(domains))

    @property
    def name(self) -> str:
        """The name of the function."""
        return get_operation_name(self.function)

    def generate_calls(self, grammar: Network) -> Iterator[OperationCall]:
        """Yield a call for each combination of arguments in the domains, lazily."""

        def extend_arguments(arguments: dict[str, Any]) -> Iterator[OperationCall]:
            if len(arguments) == len(self.domains):
                yield OperationCall.build_from_function(self.function, **arguments)
                return
            name, domain = list(self.domains.items())[len(arguments)]
            for value in domain.generate_values(grammar, arguments):
                yield from extend_arguments(arguments | {name: value})

        return extend_arguments({})

    def admits_arguments(self, grammar: Network, arguments: Mapping[str, Any]) -> bool:
        """Return whether each of ``arguments`` that has a declaration is among the declared values."""
        return all(
            arguments[name] in domain.generate_values(grammar, arguments)
            for name, domain in self.domains.items()
            if domain.declared_values is not None
        )


@attrs.frozen
class OperationResult:
    """The normal form of whatever an operation returned, other than ``None``.

    Attributes:
        before: The grammar that the operation was given.
        after: The new grammar.
        arrow: The map from either grammar to the other, if the result determines one.
    """

    before: Network
    after: Network
    arrow: Homomorphism | None = None

    @classmethod
    def build_from_value(cls, value: object, grammar: Network, operation_name: str) -> Self | None:
        """Normalise ``value``, which the operation called ``operation_name`` returned for ``grammar``.

        Raises:
            BadInput: If an operation may not return ``value``.
        """
        if value is None:
            return None
        if isinstance(value, Network):
            return cls(grammar, value)
        if isinstance(value, Rewrite) and value.before == grammar:
            return cls(grammar, value.after)
        if isinstance(value, Span) and value.left.cod == grammar:
            if value.right.is_isomorphism:
                return cls(grammar, value.right.cod, inverse(value.right) >> value.left)
            forward = inverse(value.left) >> value.right if value.left.is_isomorphism else None
            return cls(grammar, value.right.cod, forward)
        arrow = getattr(value, "arrow", value)
        if isinstance(arrow, Homomorphism) and grammar in (arrow.cod, arrow.dom):
            return cls(grammar, arrow.dom if arrow.cod == grammar else arrow.cod, arrow)
        if isinstance(arrow, Homomorphism | Span):
            requirement = "whose left leg ends" if isinstance(arrow, Span) else "that starts or ends"
            raise BadInput(
                f"{operation_name} must return a {type(arrow).__name__} {requirement} at the grammar"
            )
        raise BadInput(
            f"{operation_name} must return a Homomorphism, a Refinement, a Span, a Rewrite, a Network "
            f"or None, got {format_value(value)}"
        )

    @property
    def is_trivial(self) -> bool:
        """Whether the new grammar is the old one, or the arrow is an isomorphism."""
        return self.after == self.before if self.arrow is None else self.arrow.is_isomorphism

    def find_refinement(self) -> Homomorphism | None:
        """Return a map from ``after`` to ``before``, or ``None``. Search for one if there is no ``arrow``."""
        if self.arrow is None:
            return next(homomorphisms(self.after, self.before), None)
        return self.arrow if self.arrow.cod == self.before else None


def run_call(call: OperationCall, grammar: Network) -> OperationResult | None:
    """Apply ``call`` to ``grammar``, and normalise the result. An exception gets a note naming the call."""
    keywords = {
        name: list(value) if isinstance(value, tuple) and _parse_parameter_name(name)[1] else value
        for name, value in call.keywords.items()  # A call stores each list as a tuple.
    }
    try:
        value = call.resolve_function()(grammar, *call.arguments, **keywords)
    except Exception as error:
        error.add_note(f"raised by the operation {call!r}")
        raise
    return OperationResult.build_from_value(value, grammar, call.name)


def load_operations(
    path: str | os.PathLike[str], first_parameters: Collection[str] = ("grammar",)
) -> list[OperationFunction]:
    """Run a Python file, and return its operations.

    These are the functions in its ``__all__``. Without that, they are the public functions that it defines,
    or imports from ``netcat.operations``, whose first parameter has one of the names ``first_parameters``.

    Raises:
        BadInput: If the file raises an exception, or has no operation.
    """
    try:
        namespace = runpy.run_path(os.fspath(path), run_name=LOADED_MODULE_NAME)
        exported_values = [namespace[name] for name in namespace.get("__all__", ())]
    except Exception as error:
        raise BadInput(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    if "__all__" in namespace:
        functions = list(filter(callable, exported_values))
    else:
        functions = [
            value
            for name, value in namespace.items()
            if not name.startswith("_")
            and inspect.isfunction(value)
            and value.__module__ in (LOADED_MODULE_NAME, "netcat.operations")
            and next(iter(_get_parameters(value)), None) in first_parameters
        ]
    if not functions:
        raise BadInput(f"{path} has no operation: define a public function whose first parameter is grammar")
    return list(dict.fromkeys(functions))


def _parse_parameter_name(name: str) -> tuple[Sort | None, bool]:
    """Return the sort of element that the parameter ``name`` implies, and whether it implies a list."""
    last_word = name.rpartition("_")[2]
    singular = last_word.removesuffix("s")
    return (Sort(singular), singular != last_word) if singular in Sort else (None, False)


def _get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of ``function``, without evaluating their annotations."""
    return inspect.signature(function, annotation_format=Format.STRING).parameters


def _get_declarations(function: OperationFunction) -> dict[str, DeclaredValues]:
    """Return what ``declare_arguments`` attached to ``function``, except for parameters that are bound."""
    declarations = getattr(function, DECLARATION_ATTRIBUTE, None)
    if declarations is None and isinstance(function, partial):
        inherited = _get_declarations(function.func)
        return {name: values for name, values in inherited.items() if name not in function.keywords}
    return declarations or {}


def _list_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Return the named parameters of ``function`` after the first."""
    parameters = list(_get_parameters(function).values())[1:]
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _generate_subsets(items: list[Any]) -> Iterator[tuple[Any, ...]]:
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def _generate_node_portions(grammar: Network) -> Iterator[Portion]:
    """Yield each portion of one node that separates one edge from the others at a hook."""
    ends_by_hook: dict[Any, dict[tuple[Any, Any], None]] = {}
    for edge, (first, second, _) in grammar.edges.items():
        for hook in first, second:
            ends_by_hook.setdefault(hook, {})[edge, hook] = None
    for hook, ends in ends_by_hook.items():
        for end in ends if len(ends) > 1 else ():
            others = [other for other in ends if other != end]
            yield Portion.signed({grammar.hooks[hook]: hook}, positive=[end], negative=others)
