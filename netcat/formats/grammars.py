"""Saving and loading grammars, homomorphisms, refinements and histories, as JSON or in the text notation."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from netcat.core.errors import BadInput, NetcatError, NotationError, TooLarge
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.atomic_write import write_atomically
from netcat.formats.compression import get_content_suffix
from netcat.formats.json_values import parse_json
from netcat.formats.networks import decode_network, decode_tables, encode_grammar, encode_object
from netcat.formats.options import ReadLimits
from netcat.formats.sources import PathLike, Source, build_source
from netcat.patterns.kinds import PatternKind, detect_grammar_kind
from netcat.runtime.garbage_collection import pause_garbage_collection
from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.core.notation.reader import read_description
lazy from netcat.core.notation.writer import format_elements
lazy from netcat.formats.arrows import decode_homomorphism, decode_steps, encode_homomorphism, encode_steps
lazy from netcat.learning.result import Learnt
lazy from netcat.patterns.graphs import are_simple_graphs
lazy from netcat.rewriting.history import History
lazy from netcat.rewriting.refinement import Refinement

FORMAT_VERSION = 1
NOTATION_SUFFIX = ".grammar"
_RESERVED_KEYS = frozenset({"format", "nodes", "edges", "multiplicities"})


@attrs.frozen
class GrammarDocument:
    """The contents of a grammar file.

    Attributes:
        network: The grammar.
        multiplicities: Its multiplicities, if the file has any.
        extra: The file's other keys, including ``"kind"``.
    """

    network: Network
    multiplicities: Multiplicities | None = None
    extra: Mapping[str, Any] = attrs.field(factory=dict, hash=False)

    @property
    def recorded_kind(self) -> PatternKind | None:
        """The kind of pattern that the file records. Format 1 allows any value, so others are ignored."""
        kind = self.extra.get("kind")
        return PatternKind(kind) if isinstance(kind, str) and kind in PatternKind else None

    @property
    def kind(self) -> PatternKind:
        """The kind of pattern that the grammar describes: as recorded, or else detected from the grammar."""
        return self.recorded_kind or detect_grammar_kind(self.network)

    @property
    def unsmoothed(self) -> Multiplicities | None:
        """A learnt distribution before smoothing, if the file records one."""
        value = self.extra.get("unsmoothed")
        is_grammar = isinstance(value, dict) and "multiplicities" in value
        return decode_document(value).multiplicities if is_grammar else None

    @property
    def has_simple_examples(self) -> bool:
        """Whether the file records that the examples were graphs without loops or parallel edges."""
        return self.extra.get("simple") is True

    @property
    def factors(self) -> tuple[Network, ...]:
        """The factors of a learnt string grammar, as in `Learnt.factors`, if the file records any."""
        values = self.extra.get("factors")
        is_valid = isinstance(values, list) and all(
            isinstance(value, dict) and "nodes" in value for value in values
        )
        return tuple(map(decode_network, self.extra["factors"])) if is_valid else ()


def save(
    grammar: Network | Multiplicities | Learnt | Homomorphism | Refinement | History,
    path: PathLike,
    **extra: Any,
) -> None:
    """Write a grammar, homomorphism, refinement or history. If that fails, an existing file is unchanged.

    Args:
        grammar: The value. A learner's result is saved as its grammar, multiplicities and kind.
            Names and labels must be strings, finite numbers, booleans, ``None``, or tuples of those.
        path: The output file, or ``-`` for standard output. It holds JSON, or the text notation if its
            suffix is ``.grammar``.
        **extra: Further keys, with JSON values. ``kind`` records a `PatternKind`, and is the only key
            that the notation can hold.
    """
    if isinstance(grammar, Network):
        _write_grammar(GrammarDocument(grammar, None, extra), path)
    elif isinstance(grammar, Multiplicities):
        _write_grammar(GrammarDocument(grammar.network, grammar, extra), path)
    elif isinstance(grammar, Homomorphism):
        _write_json({"homomorphism": encode_homomorphism(grammar)}, extra, path)
    elif isinstance(grammar, Refinement | History):
        steps = encode_steps(grammar.chain if isinstance(grammar, Refinement) else grammar)
        _write_json(encode_grammar(grammar.grammar) | {"steps": steps}, extra, path)
    elif isinstance(grammar, Learnt):
        extra = {"kind": grammar.kind} | extra if grammar.kind else extra
        if grammar.unsmoothed is not None and not has_notation_suffix(path):
            members = encode_grammar(grammar.unsmoothed.network, grammar.unsmoothed)
            extra = {"unsmoothed": json.loads(encode_object(members))} | extra
        is_graph_file = grammar.kind is PatternKind.GRAPH and not has_notation_suffix(path)
        if is_graph_file and are_simple_graphs(grammar.examples):
            extra = {"simple": True} | extra
        if grammar.factors and not has_notation_suffix(path):
            extra = {
                "factors": [json.loads(encode_object(encode_grammar(factor))) for factor in grammar.factors]
            } | extra
        _write_grammar(GrammarDocument(grammar.grammar, grammar.multiplicities, extra), path)
    else:
        raise BadInput(
            "grammar must be a Network, Multiplicities, Learnt, Homomorphism, Refinement or History, "
            f"got {format_value(grammar)}"
        )


def load(path: PathLike) -> Network:
    """Return the grammar in a file.

    Args:
        path: A grammar file, or ``-`` for standard input.
    """
    return load_document(path).network


def load_multiplicities(path: PathLike) -> Multiplicities | None:
    """Return the multiplicities in a grammar file, or None if it has none.

    Args:
        path: A grammar file, or ``-`` for standard input.
    """
    return load_document(path).multiplicities


def load_pattern_kind(path: PathLike) -> PatternKind:
    """Return the kind of pattern that a grammar file records, or else the kind detected from its grammar.

    Args:
        path: A grammar file, or ``-`` for standard input.
    """
    return load_document(path).kind


def load_homomorphism(path: PathLike) -> Homomorphism:
    """Return the homomorphism in a file, or the composite arrow of a saved refinement. It is checked again.

    Args:
        path: A file that `save` wrote, or ``-`` for standard input.
    """
    with _open_json(path) as value:
        if not _is_homomorphism(value):
            return _decode_history(value, "a homomorphism").build_refinement().arrow
        _check_version(value.get("format", FORMAT_VERSION))
        return decode_homomorphism(value["homomorphism"])


def load_history(path: PathLike) -> History:
    """Return the history in a file, or the steps of a saved refinement. Every arrow is checked again.

    Args:
        path: A file that `save` wrote, or ``-`` for standard input.
    """
    with _open_json(path) as value:
        return _decode_history(value, "a refinement or a history")


def load_refinement(path: PathLike) -> Refinement:
    """Return the refinement in a file, or the splits and prunings of a saved history, checked again.

    Args:
        path: A file that `save` wrote, or ``-`` for standard input.
    """
    return load_history(path).build_refinement()


@pause_garbage_collection()
def load_document(path: PathLike) -> GrammarDocument:
    """Return everything in the grammar file at `path`. Standard input may hold JSON or the notation."""
    source = build_source(path)
    text = source.read_text()
    is_piped_notation = not source.suffix and "->" in text and not text.lstrip().startswith("{")
    if source.suffix == NOTATION_SUFFIX or is_piped_notation:
        with _locate_errors(source):
            return _read_notation(text)
    value = parse_json(text, source)
    with _locate_errors(source):
        if _is_homomorphism(value):
            raise BadInput("expected a grammar, got a homomorphism; read it with load_homomorphism")
        return decode_document(value)


@contextmanager
def _locate_errors(source: Source) -> Iterator[None]:
    """Prefix the message of any error with the name of `source`."""
    try:
        yield
    except NotationError as error:
        raise BadInput(f"{source.name}:{error.line}:{error.column}: {error.cause}") from error
    except NetcatError as error:
        error_class = TooLarge if isinstance(error, TooLarge) else BadInput
        raise error_class(f"{source.name}: {str(error).splitlines()[0]}") from error


@contextmanager
def _open_json(path: PathLike) -> Iterator[Any]:
    """Yield the JSON value in a file, and name the file in any error that decoding it raises."""
    source = build_source(path)
    value = parse_json(source.read_text(), source)
    with _locate_errors(source):
        yield value


def _is_homomorphism(value: Any) -> bool:
    return isinstance(value, dict) and "homomorphism" in value and "nodes" not in value


def _decode_history(value: Any, expected: str) -> History:
    if not isinstance(value, dict) or "steps" not in value:
        raise BadInput(
            f"expected {expected}, got {'a homomorphism' if _is_homomorphism(value) else 'no steps'}"
        )
    return decode_steps(value["steps"], decode_document(value).network)


def _read_notation(text: str) -> GrammarDocument:
    if not text.strip():
        raise BadInput("the file is empty")
    description = read_description(text)
    network = description.build_network()
    weights = description.compute_weights()
    for position, key, value in description.directives.values():
        if key != "kind" or value not in PatternKind:
            raise position.build_error(
                f"expected %kind and one of {', '.join(PatternKind)}, got %{key} {value}"
            )
    extra = {key: directive.value for key, directive in description.directives.items()}
    return GrammarDocument(network, weights and Multiplicities(network, *weights), extra)


def has_notation_suffix(path: PathLike) -> bool:
    """Return whether `save` writes the text notation to `path`, which holds no key but the kind."""
    return get_content_suffix(Path(path)) == NOTATION_SUFFIX


def _write_grammar(document: GrammarDocument, path: PathLike) -> None:
    network, weights = document.network, document.multiplicities
    if not has_notation_suffix(path):
        _write_json(encode_grammar(network, weights), document.extra, path)
        return
    kind = document.recorded_kind
    if document.extra and (kind is None or len(document.extra) > 1):
        raise BadInput(
            f"a {NOTATION_SUFFIX} file can hold no key but kind, got {format_value(document.extra)}"
        )
    tables = () if weights is None else (weights.nodes, weights.edges)
    body = format_elements(network.nodes, network.edges, *tables) or "# The empty network"
    _write_text(f"%kind {kind}\n{body}\n" if kind else f"{body}\n", path)


def _write_json(members: Mapping[str, str], extra: Mapping[str, Any], path: PathLike) -> None:
    """Write an object with the format version, `members`, which are JSON texts by key, and `extra`."""
    if has_notation_suffix(path):
        raise BadInput(f"{path}: a {NOTATION_SUFFIX} file can hold only a grammar; use the suffix .json")
    if reserved_keys := _RESERVED_KEYS.union(members).intersection(extra):
        raise BadInput(f"extra must not contain {min(reserved_keys)!r}, a key of the grammar itself")
    encoded_extra = {key: json.dumps(value, ensure_ascii=False) for key, value in extra.items()}
    _write_text(encode_object({"format": str(FORMAT_VERSION), **members, **encoded_extra}) + "\n", path)


def _write_text(text: str, path: PathLike) -> None:
    max_size = ReadLimits().max_file_size
    if len(text) > max_size:
        raise TooLarge(f"{path}: a grammar file may hold at most {max_size:,} characters, got {len(text):,}")
    write_atomically(path, text)


def decode_document(value: Any) -> GrammarDocument:
    """Return the contents of a grammar file, given its JSON `value`."""
    if isinstance(value, dict):
        _check_version(value.get("format", FORMAT_VERSION))
    network = decode_network(value)
    multiplicities = None
    if value.get("multiplicities") is not None:
        multiplicities = Multiplicities(network, *decode_tables(value["multiplicities"], '"multiplicities"'))
    extra = {key: item for key, item in value.items() if key not in _RESERVED_KEYS}
    return GrammarDocument(network, multiplicities, extra)


def _check_version(version: Any) -> None:
    is_number = type(version) in (int, float)
    if is_number and version > FORMAT_VERSION:
        raise BadInput(
            f"this grammar is in format {format_value(version)}, from a newer netcat: upgrade to read it"
        )
    if not is_number or version != FORMAT_VERSION:
        raise BadInput(f'"format" must be {FORMAT_VERSION} in a grammar, got {format_value(version)}')
