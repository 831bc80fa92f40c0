"""A counterexample, and its text as a Python program."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from netcat.core.display import NotebookDisplayMixin
from netcat.core.network import Network
from netcat.strategies.inspection import iterate_values, list_networks

# A class of the package is imported from the first of these public modules that contains it.
PUBLIC_MODULES = "netcat.categorial", "netcat.laws", "netcat.stochastic.symbolic", "netcat"


@attrs.frozen(repr=False)
class Counterexample(NotebookDisplayMixin):
    """A case on which a law fails. It prints as Python that rebuilds the arguments.

    Attributes:
        arguments: The value of each parameter, as it was before the law ran.
        reason: The message of the failed assertion, or the exception and its location.
    """

    arguments: Mapping[str, Any]
    reason: str

    def __repr__(self) -> str:
        texts = {name: repr(value) for name, value in self.arguments.items()}
        # Each distinct network is written once, and referred to by a variable.
        variable_by_text: dict[str, str] = {}
        for name, value in self.arguments.items():
            if isinstance(value, Network) and texts[name] not in variable_by_text:
                variable_by_text[texts.pop(name)] = name
        values = list(self.arguments.values())
        for network in list_networks(values):
            variable_by_text.setdefault(repr(network), f"network_{len(variable_by_text) + 1}")
        for network_text, variable in variable_by_text.items():
            texts = {name: text.replace(network_text, variable) for name, text in texts.items()}
        lines = [
            *_format_imports({type(value) for value in iterate_values(values)}),
            *(f"{variable} = {text}" for text, variable in variable_by_text.items()),
            *(f"{name} = {text}" for name, text in texts.items()),
            textwrap.indent(self.reason, "# ", lambda _: True),
        ]
        return "\n".join(lines)


def _format_imports(classes: Iterable[type]) -> list[str]:
    """Return the import statements that the ``repr`` of instances of ``classes`` needs."""
    names_by_module: dict[str, list[str]] = {}
    for cls in classes:
        if cls.__module__.partition(".")[0] not in ("builtins", "numpy", "__main__"):
            containing = (
                module for module in PUBLIC_MODULES if f"{cls.__module__}.".startswith(f"{module}.")
            )
            names_by_module.setdefault(next(containing, cls.__module__), []).append(cls.__name__)
    return [
        f"from {module} import {', '.join(sorted(names))}"
        for module, names in sorted(names_by_module.items())
    ]
