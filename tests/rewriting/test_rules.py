"""Open networks and double-pushout rules, against brute force on dictionaries."""

from itertools import permutations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import netcat as nc
from netcat import NotApplicable, OpenNetwork, read_grammar_text, read_open_network, read_rule, strategies
from netcat.core.notation.names import Variable

SUBDIVIDE = read_rule("?x -?l-> ?y => ?x -?l-> m.in; m.out -?l-> ?y")
RULES = [
    SUBDIVIDE,
    SUBDIVIDE.inverse,
    *map(
        read_rule,
        [
            "?x -a-> ?y => ?y -b-> ?x",
            "?x -a-> ?y =>",
            "?x -?l-> ?x => ?x -?l-> leaf",
            "?x -?l-> ?y; ?x -?l-> ?z => ?x -?l-> ?y; ?y -?l-> ?z",
            "n[p, q]; ?x -a-> n.p => ?x -a-> n.q; n.q -c-> n.p",
            "s -a-> t => s -a-> t; s -b-> t",
            "s -a-> ?x; ?y -b-> t => ?y -c-> ?x",
            "n[] =>",
            "=> s -a-> t",
        ],
    ),
]
SMALL_NETWORKS = strategies.networks(max_nodes=3, max_hooks=2, labels="ab").filter(
    lambda network: network.edge_count <= 7
)


def list_matches_by_brute_force(side, network):
    matches = set()
    for hook_images in permutations(network.hooks, len(side.hook_names)):
        hooks = dict(zip(side.hook_names, hook_images))
        for node_images in permutations(network.nodes, len(side.nodes)):
            hook_sets = ({hooks[hook] for hook in node_hooks} for node_hooks in side.nodes.values())
            if any(hook_set != set(network.nodes[image]) for hook_set, image in zip(hook_sets, node_images)):
                continue
            for edge_images in permutations(network.edges, len(side.edges)):
                bindings, is_match = {}, True
                for (first, second, label), image in zip(side.edges.values(), edge_images):
                    if isinstance(label, Variable):
                        label = bindings.setdefault(label, network.edges[image][2])
                    is_match &= network.edges[image] == (hooks[first], hooks[second], label)
                if is_match:
                    matches.add((node_images, hook_images, edge_images))
    return matches


def rewrite_by_brute_force(rule, match):
    """Return the result of deleting and adding dictionary entries, or None if that is not a network."""
    network = match.cod
    labels = {rule.left.edges[edge][2]: network.edges[image][2] for edge, image in match.edges.items()}
    hooks = {hook: ("new", hook) for hook in rule.right.hook_names} | dict(match.hooks)
    deleted_nodes = {image for node, image in match.nodes.items() if node not in rule.right.nodes}
    nodes = {node: node_hooks for node, node_hooks in network.nodes.items() if node not in deleted_nodes}
    for node in rule.right.nodes.keys() - rule.left.nodes.keys():
        nodes["new", node] = [hooks[hook] for hook in rule.right.nodes[node]]
    edges = {edge: fields for edge, fields in network.edges.items() if edge not in match.edges.values()}
    for edge, (first, second, label) in rule.right.edges.items():
        edges["new", edge] = hooks[first], hooks[second], labels.get(label, label)
    try:
        return nc.Network(nodes, edges)
    except nc.NotANetwork:
        return None


@pytest.mark.parametrize("rule", RULES, ids=str)
@given(network=SMALL_NETWORKS)
def test_matches_and_rewrites_agree_with_brute_force(rule, network):
    matches = rule.find_matches(network)
    actual = [
        tuple(tuple(images.values()) for images in (match.nodes, match.hooks, match.edges))
        for match in matches
    ]
    assert len(actual) == len(set(actual))
    assert set(actual) == list_matches_by_brute_force(rule.left, network)
    for match, is_applicable in zip(matches[:3], rule.check_applicability(matches)):
        expected = rewrite_by_brute_force(rule, match)
        assert is_applicable == (expected is not None)
        if expected is None:
            with pytest.raises(NotApplicable):
                rule.apply(network, match)
            continue
        rewrite = rule.apply(network, match)
        assert nc.isomorphism(rewrite.after, expected)
        for edge, fields in rewrite.context.edges.items():
            assert (
                network.edges[rewrite.left.edges[edge]]
                == fields
                == rewrite.after.edges[rewrite.right.edges[edge]]
            )


@given(network=SMALL_NETWORKS, data=st.data())
def test_fixed_images_filter_the_matches(network, data):
    matches = list(SUBDIVIDE.inverse.find_matches(network)) or list(SUBDIVIDE.find_matches(network))
    assume(matches)
    rule = SUBDIVIDE if matches[0].dom == SUBDIVIDE.left else SUBDIVIDE.inverse
    match = data.draw(st.sampled_from(matches))
    for element_type in "nodes", "hooks", "edges":
        for name, image in getattr(match, element_type).items():
            expected = {other for other in matches if getattr(other, element_type)[name] == image}
            assert set(rule.find_matches(network, **{element_type: {name: image}})) == expected


def test_all_edges_of_a_long_string_are_subdivided_at_once_and_back():
    word = nc.string_pattern("ab" * 40_000)
    rewrite = SUBDIVIDE.apply(word, SUBDIVIDE.find_matches(word))
    assert "".join(nc.string_symbols(rewrite.after)) == "aabb" * 40_000
    assert len(SUBDIVIDE.inverse.find_matches(rewrite.after)) == 80_000
    assert "".join(nc.string_symbols(rewrite.reverse().after)) == "ab" * 40_000


def test_repeated_application_gives_new_names():
    grammar = SUBDIVIDE.apply(SUBDIVIDE.apply(read_grammar_text("s -a-> t"))).after
    assert list(grammar.nodes) == ["s", "t", "m_0", "m_1"]
    assert grammar.nodes["m_1"] == ("m_1.in", "m_1.out")


@pytest.mark.parametrize(
    ("rule", "network", "condition", "element"),
    [
        ("s -z-> t =>", "s -a-> t", "match", None),
        ("?x -a-> t =>", "s -a,b-> t", "dangling", 1),
        ("?x -a-> ?y =>", "s -a-> t; s -b-> u", "bare hook", "t"),
    ],
)
def test_the_failing_condition_is_named(rule, network, condition, element):
    with pytest.raises(NotApplicable, match=f"the {condition} condition fails") as raised:
        read_rule(rule).apply(read_grammar_text(network))
    assert (raised.value.condition, raised.value.element) == (condition, element)


def test_overlapping_matches_are_not_independent():
    word = nc.string_pattern("aaa")
    matches = SUBDIVIDE.inverse.find_matches(word)
    with pytest.raises(NotApplicable, match="independence"):
        SUBDIVIDE.inverse.apply(word, matches)
    with pytest.raises(NotApplicable, match="independence"):
        SUBDIVIDE.inverse.apply(word, matches[0]).transport_match(matches[1])


def test_a_search_resumes_between_blocks():
    matches = read_rule("?a -a-> ?b; ?c -a-> ?d =>").find_matches(nc.string_pattern("ab" * 40))
    assert list(map(tuple, matches.maps[2].tolist())) == list(permutations(range(0, 80, 2), 2))


def test_a_search_past_its_budget_says_so():
    with pytest.raises(nc.OutOfBudget):
        read_rule("?a -a-> ?b; ?c -a-> ?d =>").find_matches(nc.string_pattern("a" * 100), budget=1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("?x -a-> ?y", "expected '=>'"),
        ("?x -a-> ?y => ?x -a-> ?z", r"column 15: \?z must occur on the left"),
        ("?x -a-> ?y => ?x -?l-> ?y", r"must occur on the left, got \?l"),
        ("n@1 -a-> ?y => m@1 -a-> ?y", "same node on both sides"),
    ],
)
def test_an_invalid_rule_is_refused(text, message):
    with pytest.raises(nc.BadInput, match=message):
        read_rule(text)


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_rule_reads_back_from_its_text(rule):
    assert str(read_rule(str(rule))) == str(rule)


@given(strategies.networks(), st.data())
def test_cutting_a_network_and_composing_the_parts_restores_it(network, data):
    """One part has the nodes, and the other has some of the edges, on loose hooks."""
    network = network.renamed()
    cut_hooks = data.draw(st.sets(st.sampled_from(list(network.hooks)))) if network.hooks else set()
    cut_edges = {edge: fields for edge, fields in network.edges.items() if cut_hooks.issuperset(fields[:2])}
    body = OpenNetwork(
        network.nodes, {edge: fields for edge, fields in network.edges.items() if edge not in cut_edges}
    )
    wires = OpenNetwork(edges=cut_edges)
    assume(set(wires.boundary) <= set(body.boundary))
    pairs = {hook: hook for hook in wires.boundary}
    assert nc.isomorphism(body.compose(wires, pairs).close(), network)
    assert nc.isomorphism(wires.compose(body, pairs).close(), network)


def test_bare_hooks_are_joined_by_a_labelled_edge():
    start, stop = read_open_network("s[out]"), read_open_network("t[in]")
    assert nc.string_symbols(start.compose(stop, {"s.out": "t.in"}, label="a").close()) == ["a"]
    with pytest.raises(nc.BadInput, match="label is required"):
        start.compose(stop, {"s.out": "t.in"})
    with pytest.raises(nc.BadInput, match="hooks of the boundary"):
        start.compose(stop, {"s.out": "t"})
    for unfinished in start, read_open_network("s -a-> ?x"):
        with pytest.raises(nc.NotANetwork):
            unfinished.close()


def test_an_operation_may_return_a_rewrite():
    def subdivide_edge(grammar, edge):
        return SUBDIVIDE.apply(grammar, SUBDIVIDE.find_matches(grammar, edges={0: edge}))

    def adds_one_node(before, after):
        assert after.node_count == before.node_count + 1

    grammar = read_grammar_text("s -a,b-> t")
    report = nc.laws.check_operation(subdivide_edge, adds_one_node, nc.laws.keeps_language, grammar=grammar)
    assert [verdict.status for verdict in report] == ["holds", "FAILS"]
