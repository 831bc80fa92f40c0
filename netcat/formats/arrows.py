"""The JSON encoding of homomorphisms and of chains of steps. Decoding checks every definition again.

An arrow is three arrays with the index of each node's, hook's and edge's image. Each ``encode_*`` function
returns JSON text, and each ``decode_*`` function takes a parsed JSON value.
"""

import json
import math
from typing import Any

from netcat.algebra.splitting import Portion
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.core.selection import EdgeSelector
from netcat.formats.json_values import decode_name, encode_name
from netcat.formats.networks import decode_network, encode_grammar, encode_object
from netcat.rewriting.calls import OperationCall
from netcat.rewriting.chain import StepChain
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, Step

_MAP_KEYS = "node_map", "hook_map", "edge_map"


def encode_homomorphism(arrow: Homomorphism) -> str:
    """Return the JSON text of ``arrow``, with its domain and codomain."""
    endpoints = {key: encode_object(encode_grammar(getattr(arrow, key))) for key in ("dom", "cod")}
    return encode_object(endpoints | _encode_maps(arrow))


def decode_homomorphism(value: Any) -> Homomorphism:
    """Return the homomorphism that the JSON ``value`` describes."""
    dom, cod = (decode_network(_get_member(value, key, dict)) for key in ("dom", "cod"))
    return _decode_maps(value, dom, cod)


def encode_steps(chain: StepChain) -> str:
    """Return the JSON text of the steps of ``chain``, each with the grammar that it starts from."""
    steps = []
    for step in chain:
        members = {"kind": json.dumps(step.kind), "before": encode_object(encode_grammar(step.before))}
        members |= _encode_maps(step.arrow)
        members |= {"fissility": _encode_measure(step.fissility), "evidence": _encode_measure(step.evidence)}
        members["dreams"] = str(int(step.dreams))
        if step.operation is not None:
            members["operation"] = _encode_call(step.operation)
        steps.append(encode_object(members))
    return f"[{', '.join(steps)}]"


def decode_steps(value: Any, final_grammar: Network) -> History:
    """Return the history whose steps the JSON ``value`` describes, and which ends at ``final_grammar``."""
    if not isinstance(value, list):
        raise BadInput(f'"steps" must be an array, got {format_value(value)}')
    grammars = [*(decode_network(_get_member(item, "before", dict)) for item in value), final_grammar]
    steps: list[Step] = []
    for item, before, after in zip(value, grammars, grammars[1:]):
        kind = _get_member(item, "kind", str)
        arrow = (
            _decode_maps(item, before, after) if kind == MergeStep.kind else _decode_maps(item, after, before)
        )
        if kind == "prune" and not arrow.is_injective:
            raise BadInput(
                f'the arrow of a "prune" step must be injective, but that of step {len(steps)} is not'
            )
        operation = _decode_call(item["operation"]) if "operation" in item else None
        fissility, evidence = _decode_measure(item, "fissility"), _decode_measure(item, "evidence")
        steps.append(Step(kind, arrow, fissility, evidence, _get_member(item, "dreams", int), operation))
    return History(grammars[0], steps)


def _get_member(value: Any, key: str, expected_type: Any) -> Any:
    if not isinstance(value, dict) or key not in value:
        raise BadInput(f'expected an object with the key "{key}", got {format_value(value)}')
    if not isinstance(value[key], expected_type):
        raise BadInput(f'"{key}" has the wrong type, got {format_value(value[key])}')
    return value[key]


def _encode_maps(arrow: Homomorphism) -> dict[str, str]:
    members = {key: json.dumps(indices.tolist()) for key, indices in zip(_MAP_KEYS, arrow.maps)}
    moved_labels = tuple((label, image) for label, image in arrow.labels.items() if label != image)
    return members | {"labels": encode_name(moved_labels)} if moved_labels else members


def _decode_maps(value: dict[str, Any], dom: Network, cod: Network) -> Homomorphism:
    node_map, hook_map, edge_map = (_get_member(value, key, list) for key in _MAP_KEYS)
    try:
        labels: dict[Any, Any] = dict(map(decode_name, value.get("labels", [])))  # type: ignore[arg-type]
    except TypeError, ValueError:
        raise BadInput(f'"labels" must be an array of pairs, got {format_value(value["labels"])}') from None
    return Homomorphism.from_arrays(dom, cod, node_map, hook_map, edge_map, labels)


def _encode_measure(number: float) -> str:
    """JSON has no infinity, so a value that is not finite is written as a string."""
    return json.dumps(float(number) if math.isfinite(number) else str(float(number)))


def _decode_measure(step: dict[str, Any], key: str) -> float:
    is_infinite = step.get(key) in ("inf", "-inf", "nan")
    return float(step[key] if is_infinite else _get_member(step, key, int | float))


def _encode_call(call: OperationCall) -> str:
    arguments = ", ".join(map(_encode_argument, call.arguments))
    keywords = encode_object({key: _encode_argument(value) for key, value in call.keywords.items()})
    return encode_object({"name": json.dumps(call.name), "arguments": f"[{arguments}]", "keywords": keywords})


def _decode_call(value: Any) -> OperationCall:
    arguments = map(_decode_argument, _get_member(value, "arguments", list))
    keywords = {key: _decode_argument(item) for key, item in _get_member(value, "keywords", dict).items()}
    return OperationCall(_get_member(value, "name", str), arguments, keywords)


def _encode_argument(value: Any) -> str:
    """Return a name as itself, and any other argument as an object whose one key gives its type."""
    match value:
        case EdgeSelector():
            type_name, content = "selector", tuple(value.criteria.items())
        case Portion():
            rules = tuple((edge, tuple(rule.items())) for edge, rule in value.transparent.items())
            tables = tuple(value.governing.items()), tuple(value.indicators.items()), rules, value.colours
            type_name, content = "portion", tables
        case dict() | frozendict():
            type_name, content = "mapping", tuple(value.items())
        case set() | frozenset():
            type_name, content = "set", tuple(sorted(value, key=encode_name))
        case range():
            return encode_name(tuple(value))
        case _:
            return encode_name(value)
    return f'{{"{type_name}": {encode_name(content)}}}'


def _decode_argument(value: Any) -> Any:
    if not isinstance(value, dict):
        return decode_name(value)
    try:
        [(type_name, encoded)] = value.items()
        content: Any = decode_name(encoded)
        if type_name == "portion":
            governing, indicators, rules, colours = content
            return Portion(
                dict(governing), dict(indicators), {edge: dict(rule) for edge, rule in rules}, colours
            )
        if type_name == "selector":
            return EdgeSelector({criterion: tuple(values) for criterion, values in content})
        return {"mapping": dict, "set": frozenset}[type_name](content)
    except TypeError, ValueError, KeyError:
        raise BadInput(f"an operation's argument is malformed, got {format_value(value)}") from None
