"""XML parsing for the graph formats."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from netcat.core.errors import BadInput
from netcat.core.messages import format_value


def parse_xml(text: str, format_name: str) -> Element:
    """Return the root element of `text`, whose tag must be `format_name` in lower case, in any namespace."""
    if "<!ENTITY" in text:
        raise BadInput(f"{format_name} does not use XML entities, but this file declares some")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise BadInput(f"not valid {format_name}: {error}") from None
    if get_local_name(root) != format_name.lower():
        raise BadInput(f"not valid {format_name}: the root element is {format_value(get_local_name(root))}")
    return root


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace."""
    return element.tag.rpartition("}")[2]


def collect_node_ids(nodes: list[Element]) -> list[str]:
    """Return the id of each of `nodes`, and raise `BadInput` if one is missing or repeated."""
    node_ids: dict[str, None] = {}
    for node in nodes:
        node_id = node.get("id")
        if node_id is None or node_id in node_ids:
            problem = "a node has none" if node_id is None else f"{format_value(node_id)} is repeated"
            raise BadInput(f"each node needs a unique id, but {problem}")
        node_ids[node_id] = None
    return list(node_ids)
