"""Build docs/api.md from the public names: python -m tests.api_reference"""

import inspect
import re
from collections import defaultdict
from pathlib import Path

import netcat

PAGE_PATH = Path(__file__).parent.parent / "docs" / "api.md"
INTRODUCTION = """# API

These are the public names of `netcat`, with every parameter and default. `help(name)` describes each one."""
PUBLIC_MODULES = """`netcat.laws.prover`, `netcat.patterns.populations`, `netcat.formats.reading`,
`netcat.stochastic.symbolic` and `netcat.core.errors` are public too. Every other module path is private."""
HEADING_BY_PACKAGE = {
    "core": "Values",
    "algebra": "Algebra",
    "logic": "Algebra",
    "symmetry": "Algebra",
    "patterns": "Patterns",
    "parsing": "Parsing",
    "rewriting": "Refinements and rewriting",
    "language": "Languages",
    "grid": "The grid",
    "stochastic": "Multiplicities and probabilities",
    "learning": "Learning",
    "conformance": "Conformance",
    "formats": "Files",
    "rendering": "Pictures",
}


def format_default(value):
    """Return `value` as a Python literal, or an ellipsis if it has none."""
    is_literal = value is None or type(value) in (bool, int, float, str, tuple)
    return repr(value) if is_literal else "..."


class DefaultText(str):
    """A default value that a signature prints without quotation marks."""

    __repr__ = str.__str__


def format_signature(name, value):
    """Return the call of `value` with its parameters and defaults, without annotations."""
    if not callable(value):
        return name
    parameters = []
    for parameter in inspect.signature(value).parameters.values():
        has_default = parameter.default is not parameter.empty
        default = DefaultText(format_default(parameter.default)) if has_default else parameter.empty
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(parameters)}"


def format_summary(value):
    """Return the first sentence of the docstring of `value`."""
    first_paragraph = " ".join(inspect.getdoc(value).split("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z`])", first_paragraph)[0].replace("``", "`")


def format_namespace(module):
    values = {name: getattr(module, name) for name in module.__all__}
    names = (
        format_signature(name, value) if inspect.isfunction(value) else name for name, value in values.items()
    )
    return f"| `{module.__name__}` | {', '.join(f'`{name}`' for name in names)} |"


def build_page():
    functions_by_heading, types_by_heading = defaultdict(list), defaultdict(list)
    errors, namespaces = [], []
    for name in sorted(netcat.__all__, key=str.lower):
        value = getattr(netcat, name)
        if inspect.ismodule(value):
            namespaces.append(format_namespace(value))
        elif inspect.isclass(value) and issubclass(value, BaseException):
            errors.append(f"`{name}`")
        else:
            heading = HEADING_BY_PACKAGE[value.__module__.split(".")[1]]
            signature = f"`{format_signature(name, value)}`"
            if inspect.isclass(value):
                types_by_heading[heading].append(signature)
            else:
                functions_by_heading[heading].append(f"- {signature}: {format_summary(value)}")

    sections = [INTRODUCTION]
    for heading in dict.fromkeys(HEADING_BY_PACKAGE.values()):
        sections += [f"## {heading}", "\n".join(functions_by_heading[heading])]
        if heading in types_by_heading:
            sections.append(f"Types: {', '.join(types_by_heading[heading])}.")
    sections.append(f"## Errors\n\nEvery error is a `NetcatError`: {', '.join(errors)}.")
    sections.append("\n".join(["## Namespaces\n", "| Module | Names |", "|---|---|", *namespaces]))
    return "\n\n".join([*sections, PUBLIC_MODULES]) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), encoding="utf-8")
