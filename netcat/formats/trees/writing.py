"""The text of a JSON or XML document, in the format that its labels name."""

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.trees.json_trees import format_json_tree
from netcat.formats.trees.xml_trees import format_xml_tree
from netcat.patterns.documents import decode_document_label
from netcat.patterns.trees import Tree, extract_tree


def format_document(document: Network | Tree, indent: int | None = None) -> str:
    """Return the JSON or XML text of a document that was read, generated or repaired.

    Where the grammar allows any value or key, the text has a placeholder: ``"text"``, ``0``, ``true``, or
    ``"key1"`` and so on.

    Args:
        document: Its pattern, or its tree of (label, children) pairs.
        indent: The spaces for each level of nesting. By default, no line break is added.

    >>> format_document((("json-item", "", "array", None), [(("json-item", "", "number", None), [])]))
    '[0]'
    """
    tree = extract_tree(document) if isinstance(document, Network) else document
    fields = decode_document_label(tree[0])
    if fields is None:
        raise BadInput(f"document must be a JSON or XML tree, got the root label {format_value(tree[0])}")
    return format_json_tree(tree, indent) if fields.is_json else format_xml_tree(tree, indent)
