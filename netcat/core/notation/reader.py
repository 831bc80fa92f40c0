"""The meaning of the notation: from statements to nodes, hooks and edges."""

from collections.abc import Iterable
from typing import Any

import attrs

from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network
from netcat.core.notation import syntax
from netcat.core.notation.names import Variable, format_name


@attrs.define
class Description:
    """The elements that a text describes, in order of first appearance.

    Attributes:
        nodes: The hooks of each node, as the keys of a dict.
        edges: The two hooks and the label of each edge.
        node_weights, edge_weights: The multiplicities that the text gives.
        directives: Each ``%key value`` line, by key.
        node_by_hook: The node of each hook that is not loose.
        hook_positions, edge_positions: Where each hook and edge first appears.
        declarations: The declaration of each node that has one.
    """

    nodes: dict[Name, dict[Name, None]] = attrs.Factory(dict)
    edges: dict[Name, tuple[Name, Name, Name]] = attrs.Factory(dict)
    node_weights: dict[Name, float] = attrs.Factory(dict)
    edge_weights: dict[Name, float] = attrs.Factory(dict)
    directives: dict[str, syntax.Directive] = attrs.Factory(dict)
    node_by_hook: dict[Name, Name] = attrs.Factory(dict)
    hook_positions: dict[Name, syntax.Position] = attrs.Factory(dict)
    edge_positions: dict[Name, syntax.Position] = attrs.Factory(dict)
    declarations: dict[Name, syntax.Declaration] = attrs.Factory(dict)

    @classmethod
    def build_from_statements(cls, statements: list[syntax.Statement]) -> Description:
        """Interpret ``statements``, which may leave hooks loose or without an edge.

        Raises:
            NotationError: If two statements contradict each other.
        """
        description = cls()
        for statement in statements:
            if isinstance(statement, syntax.Declaration):
                description._record_declaration(statement)
        for statement in statements:
            match statement:
                case syntax.Declaration():
                    description._add_node(statement.node)
                case syntax.EdgeStatement():
                    description._add_edges(statement)
                case syntax.Directive():
                    description.directives[statement.key] = statement
        edge_statements = (
            statement for statement in statements if isinstance(statement, syntax.EdgeStatement)
        )
        description._check_bare_ends(edge_statements)
        return description

    def build_network(self) -> Network:
        """Return the network described.

        Raises:
            NotationError: If a hook has no edge or no node, or a label is a variable.
        """
        for name, (*hooks, label) in self.edges.items():
            for variable in label, *hooks:
                is_loose = variable is not label and variable not in self.node_by_hook
                if is_loose or isinstance(variable, Variable):
                    cause = f"a variable may only occur in a rule or an open network, got {variable}"
                    raise self.edge_positions[name].build_error(cause)
        used_hooks = {hook for *hooks, _ in self.edges.values() for hook in hooks}
        for hook, position in self.hook_positions.items():
            if hook not in used_hooks:
                raise position.build_error(f"every hook needs an edge, but {format_value(hook)} has none")
        return Network({node: list(hooks) for node, hooks in self.nodes.items()}, self.edges)

    def compute_weights(self) -> tuple[dict[Any, float], dict[Any, float]] | None:
        """Return the multiplicities of the nodes and of the edges, or None if the text gives none.

        A node without one gets the sum over the edge-ends at its first hook.

        Raises:
            NotationError: If only some edges have a multiplicity, or a node without hooks has none.
        """
        if not self.edge_weights and not self.node_weights:
            return None
        cause = "once any element has a multiplicity, this one needs one too, as in * 1"
        hook_weights = dict.fromkeys(self.node_by_hook, 0.0)
        for name, (*hooks, _) in self.edges.items():
            if name not in self.edge_weights:
                raise self.edge_positions[name].build_error(cause)
            for hook in hooks:
                hook_weights[hook] += self.edge_weights[name]
        node_weights = dict(self.node_weights)
        for node, node_hooks in self.nodes.items():
            if node not in node_weights and not node_hooks:
                raise self.declarations[node].position.build_error(cause)
            if node not in node_weights:
                node_weights[node] = hook_weights[next(iter(node_hooks))]
        return node_weights, self.edge_weights

    def _record_declaration(self, declaration: syntax.Declaration) -> None:
        position, node, hooks, weight = declaration
        if node in self.declarations:
            first_line = self.declarations[node].position.line
            raise position.build_error(f"node {format_value(node)} is already declared on line {first_line}")
        if len(set(hooks)) < len(hooks):
            raise position.build_error(f"the hooks of node {format_value(node)} must be distinct")
        self.declarations[node] = declaration
        for hook in hooks:
            self._assign_hook(position, node, hook)
        if weight is not None:
            self.node_weights[node] = weight

    def _add_node(self, node: Name) -> dict[Name, None]:
        """Return the hooks of ``node``, adding it if this is its first appearance."""
        if node not in self.nodes:
            self.nodes[node] = dict.fromkeys(
                self.declarations[node].hooks if node in self.declarations else ()
            )
        return self.nodes[node]

    def _assign_hook(self, position: syntax.Position, node: Name, hook: Name) -> None:
        owner = self.node_by_hook.setdefault(hook, node)
        if owner != node:
            raise position.build_error(f"hook {format_value(hook)} is already on node {format_value(owner)}")
        self.hook_positions.setdefault(hook, position)

    def _add_end(self, end: syntax.End) -> None:
        if end.is_loose:
            return
        hooks = self._add_node(end.node)
        if end.node in self.declarations and end.hook not in hooks:
            raise end.position.build_error(
                f"node {format_value(end.node)} is declared with the hooks {format_value(list(hooks))}, "
                f"got {format_value(end.hook)}"
            )
        self._assign_hook(end.position, end.node, end.hook)
        hooks[end.hook] = None

    def _add_edges(self, statement: syntax.EdgeStatement) -> None:
        self._add_end(statement.first)
        self._add_end(statement.second)
        position = statement.first.position
        for label in statement.labels:
            name = statement.names[0] if statement.names else len(self.edges)
            if name in self.edges:
                first_line = self.edge_positions[name].line
                raise position.build_error(
                    f"the edge on line {first_line} is already named {format_value(name)}"
                )
            self.edges[name] = statement.first.hook, statement.second.hook, label
            self.edge_positions[name] = position
            if statement.weight is not None:
                self.edge_weights[name] = statement.weight

    def _check_bare_ends(self, statements: Iterable[syntax.EdgeStatement]) -> None:
        """Reject a node without a hook name that may be meant as a state, with one hook in and one out."""
        side_by_node: dict[Name, int] = {}
        for statement in statements:
            for side, end in enumerate([statement.first, statement.second]):
                if end.is_bare and (
                    side_by_node.setdefault(end.node, side) != side or len(self.nodes[end.node]) > 1
                ):
                    node = format_name(end.node)
                    raise end.position.build_error(
                        f"name the hook of {node}, as in {node}.in or {node}.out: a node may be written "
                        "alone only if it has one hook, which only sends or only receives"
                    )


def read_description(text: str) -> Description:
    """Return the elements that ``text`` describes."""
    return Description.build_from_statements(syntax.parse_statements(text))
