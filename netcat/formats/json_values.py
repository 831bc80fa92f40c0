"""JSON parsing with located errors, and the JSON encoding of names and of mappings keyed by names.

A tuple is an array. JSON's keys are strings, so a mapping with any other key is an array of
``[name, value]`` pairs.
"""

import json
import math
import re
from collections.abc import Iterable
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.names import MAX_NAME_DEPTH, Name
from netcat.formats.sources import Source
from netcat.runtime.garbage_collection import pause_garbage_collection

_FENCED_JSON = re.compile(r"(?P<opening>\s*+```\w*+\s*+)(?P<body>\S.*)\n```\s*", re.DOTALL)


@pause_garbage_collection()
def parse_json(text: str, source: Source, *, unique: bool = True) -> Any:
    """Return the JSON value in a file.

    Args:
        text: The file's text, which may be in a Markdown fence.
        source: The file, for error messages.
        unique: Whether a repeated key in an object is an error.
    """
    if not text.strip():
        raise source.build_error("the file is empty")
    if fenced := _FENCED_JSON.fullmatch(text):
        text = "\n" * fenced["opening"].count("\n") + fenced["body"]
    try:
        return json.loads(text, object_pairs_hook=_build_unique_mapping if unique else None)
    except json.JSONDecodeError as error:
        starts_as_json = text.lstrip()[0] in "{["
        cause = error.msg if starts_as_json else f"expected {{ here, got {format_value(text.split()[0])}"
        raise BadInput(f"{source.name}:{error.lineno}:{error.colno}: not valid JSON: {cause}") from None
    except RecursionError:
        raise TooLarge(f"{source.name}: values may be nested at most {MAX_NAME_DEPTH} deep") from None
    except ValueError as error:
        raise source.build_error(str(error)) from None


def encode_name(name: Name, depth: int = 0) -> str:
    """Return the JSON text of `name`, which is nested in `depth` tuples."""
    if type(name) is str:
        return encode_basestring(name)
    if type(name) is int or (type(name) is float and math.isfinite(name)):
        return repr(name)
    if name is None or type(name) is bool:
        return json.dumps(name)
    if isinstance(name, tuple):
        _check_depth(depth)
        return f"[{', '.join([encode_name(item, depth + 1) for item in name])}]"
    if isinstance(name, np.integer | np.bool_ | np.str_ | np.float64):
        return encode_name(name.item())
    raise BadInput(
        f"{format_value(name)} cannot be saved: a name or label must be a string, a finite number, "
        "a boolean, None or a tuple of those"
    )


def decode_name(value: Any, depth: int = 0) -> Name:
    """Return the name for the JSON `value`, which is nested in `depth` arrays."""
    if type(value) is list:
        _check_depth(depth)
        return tuple([item if type(item) in (str, int) else decode_name(item, depth + 1) for item in value])
    if type(value) is dict or (type(value) is float and not math.isfinite(value)):
        raise BadInput(
            f"a name or label must be a string, a finite number or an array, got {format_value(value)}"
        )
    return value


def encode_mapping(keys: list[str], values: Iterable[object]) -> str:
    """Return the JSON text of a mapping, one item a line, from the JSON texts of its `keys` and `values`."""
    if all(key[0] == '"' for key in keys):
        opening, closing = "{", "}"
        lines = [f"{key}: {value}" for key, value in zip(keys, values)]
    else:
        opening, closing = "[", "]"
        lines = [f"[{key}, {value}]" for key, value in zip(keys, values)]
    body = ",\n".join(lines).replace("\n", "\n  ")
    return f"{opening}\n  {body}\n{closing}" if lines else opening + closing


def decode_mapping(value: Any) -> dict[Any, Any] | None:
    """Return the mapping that the JSON `value` encodes, or None if it encodes none."""
    # The array that lists a value's names is not itself a level of nesting, hence the depth of -1.
    if isinstance(value, dict):
        if _are_already_decoded(value.values()):
            return value
        return {key: decode_name(item, -1) for key, item in value.items()}
    if isinstance(value, list) and all(type(pair) is list and len(pair) == 2 for pair in value):
        return _build_unique_mapping([(decode_name(key), decode_name(item, -1)) for key, item in value])
    return None


def _are_already_decoded(values: Iterable[Any]) -> bool:
    """Return whether `values` are all floats, or all lists of strings and integers."""
    value_types = set(map(type, values))
    if value_types == {list}:
        return set(map(type, chain.from_iterable(values))) <= {str, int}
    return value_types == {float}


def _build_unique_mapping(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, _ in pairs:
            if key not in mapping:
                raise BadInput(f"the name {format_value(key)} is given twice")
            del mapping[key]
    return mapping


def _check_depth(depth: int) -> None:
    if depth >= MAX_NAME_DEPTH:
        raise TooLarge(f"a name may be nested at most {MAX_NAME_DEPTH} deep")
