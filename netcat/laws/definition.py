"""A law: a statement, the check that it makes of one case, the source of its cases, and its proof."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
from hypothesis.strategies import SearchStrategy

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.laws.options import SearchOptions
from netcat.laws.prover.parameters import build_generator
from netcat.laws.prover.theorems import Theorem, TheoremProof
from netcat.laws.results import Verdict
from netcat.laws.runner import Cases, LawRunner, Proof
from netcat.laws.skipping import allow_assume, find_skip_reason
from netcat.laws.trial import call_check
from netcat.strategies.bounds import Bounds, require_integer
from netcat.strategies.shrinking import DEFAULT_SHRINK_ATTEMPTS

# On a given grammar, the default number of examples falls so that they have about this many edges in total.
GIVEN_GRAMMAR_EDGE_BUDGET = 1500
GIVEN_GRAMMAR_MIN_EXAMPLES = 3
GIVEN_GRAMMAR_MAX_EXAMPLES = 25


@attrs.frozen(repr=False)
class Law:
    """A statement that can be run. Calling it checks the given objects.

    Attributes:
        title: The heading under which it is reported, such as "Proposition 7(b)".
        check: Asserts the statement of one case. Its docstring states the law.
        over: The cases: a function of ``Choices``, a Hypothesis strategy, or a list. A case is a tuple of
            arguments, or the value itself if there is one argument. ``None`` makes a worked example.
        exhaustive: By default, try every case whose networks have up to this many edges. ``None`` means 3
            if ``over`` chooses one network and nothing else, and otherwise 0.
        examples: By default, the number of random cases that must meet the hypothesis.
        symbolic: Whether a check without cases is a derivation in SymPy, and not a worked example.
        bounds: By default, the size of random cases.
        proof: A function that attempts to prove the statement for every size.
    """

    title: str
    check: Callable[..., object]
    over: Cases = None
    exhaustive: int | None = None
    examples: int = 100
    symbolic: bool = False
    bounds: Bounds = attrs.field(factory=Bounds)
    proof: Proof | None = None

    def __attrs_post_init__(self) -> None:
        if not __debug__:
            raise BadInput("laws cannot run under python -O, which removes their assertions")

    @property
    def name(self) -> str:
        """The name of ``check``."""
        return self.check.__name__

    @property
    def statement(self) -> str:
        """The docstring of ``check``."""
        return inspect.getdoc(self.check) or ""

    def __repr__(self) -> str:
        return f"<law {self.title}: {self.name}>"

    def __call__(self, *arguments: Any, **keywords: Any) -> bool:
        """Check one case, and return whether it counts: false if it is skipped or trivial.

        Raises:
            AssertionError: If the law fails.
        """
        try:
            with allow_assume():
                call_check(self.check, *arguments, **keywords)
        except Exception as error:
            if find_skip_reason(error) is None:
                raise
            return False
        return True

    def run(
        self,
        *,
        examples: int | None = None,
        size: int | None = None,
        seed: int = 0,
        exhaustive: int | None = None,
        grammar: GrammarLike | None = None,
        max_hooks: int | None = None,
        max_labels: int | None = None,
        max_pattern_nodes: int | None = None,
        time_limit: float | None = None,
        shrink_attempts: int = DEFAULT_SHRINK_ATTEMPTS,
    ) -> Verdict:
        """Attempt the proof, try every small case, then try random cases of growing size.

        An option that is ``None`` takes the law's own default.

        Args:
            examples: The number of distinct random cases that must meet the hypothesis; 0 for none.
            size: The maximum number of nodes in a random grammar.
            seed: Selects the random cases.
            exhaustive: The maximum number of edges in a network of the exhaustive search; 0 for none.
            grammar: Build every case on this grammar. There is then no proof and no exhaustive search.
            max_hooks: The maximum number of hooks on a random node.
            max_labels: The maximum number of labels in a random network.
            max_pattern_nodes: The maximum number of nodes in a random pattern.
            time_limit: Search for this many seconds, and grow the bounds once ``examples`` cases have met
                the hypothesis. The case that is running when the time ends is completed.
            shrink_attempts: Stop shrinking a random counterexample after this many edits in a row fail.

        Raises:
            BadInput: If an option is out of range, or ``over`` raises an exception.
        """
        if grammar is not None:
            grammar = convert_to_network(grammar, "grammar")
        if size is not None:
            require_integer("size", size, 1)
        overrides: dict[str, Any] = {
            "max_nodes": size,
            "max_hooks": max_hooks,
            "max_labels": max_labels,
            "max_pattern_nodes": max_pattern_nodes,
        }
        overrides = {name: value for name, value in overrides.items() if value is not None}
        options = SearchOptions(
            examples=self._compute_default_examples(grammar) if examples is None else examples,
            exhaustive=self.exhaustive if exhaustive is None else exhaustive,
            bounds=attrs.evolve(self.bounds, **overrides),
            seed=seed,
            grammar=grammar,
            time_limit=time_limit,
            shrink_attempts=shrink_attempts,
        )
        with allow_assume():
            return LawRunner(self, options).compute_verdict()

    def _compute_default_examples(self, grammar: Network | None) -> int:
        if grammar is None:
            return self.examples
        affordable_count = GIVEN_GRAMMAR_EDGE_BUDGET // (grammar.edge_count + 1)
        return min(
            self.examples, GIVEN_GRAMMAR_MAX_EXAMPLES, max(GIVEN_GRAMMAR_MIN_EXAMPLES, affordable_count)
        )


def law(
    title: str,
    over: Any = None,
    *,
    exhaustive: int | None = None,
    examples: int = 100,
    symbolic: bool = False,
    bounds: Bounds | None = None,
    proof: Proof | Theorem | Sequence[Theorem] | None = None,
) -> Callable[[Callable[..., object]], Law]:
    """Return a decorator that makes a function into a ``Law``.

    Args:
        title: The heading under which the law is reported.
        over: The cases: a function of ``Choices``, a Hypothesis strategy, or an iterable.
        exhaustive: Try every case whose networks have up to this many edges. By default 3 if ``over``
            chooses one network and nothing else, and otherwise 0.
        examples: The number of random cases that must meet the hypothesis.
        symbolic: Whether a check without cases is a derivation in SymPy.
        bounds: The size of random cases; by default, ``Bounds()``.
        proof: The theorems that prove the statement for every size, or a function that attempts a proof.
            If the decorated function is itself a ``Theorem``, it is the proof, and ``over`` is optional.

    >>> @law("Conjecture", over=lambda choose: choose.grammar())
    ... def a_network_is_simple(network):
    ...     assert network.is_simple, "it is not simple"
    >>> a_network_is_simple.run().counterexample
    from netcat import Network
    network = Network(nodes={'n0': ('h0',)}, edges={'e0': ('h0', 'h0', 'a')})
    # it is not simple...
    """
    if not isinstance(title, str):
        raise BadInput(f'title must be a string, as in @law("Title", over=...), got {format_value(title)}')
    if isinstance(over, Iterable):
        over = tuple(over)
    elif not (over is None or callable(over) or isinstance(over, SearchStrategy)):
        raise BadInput(f"over must be a function, a strategy or an iterable, got {format_value(over)}")
    if isinstance(proof, Theorem):
        proof = TheoremProof((proof,))
    elif isinstance(proof, Sequence):
        proof = TheoremProof(tuple(proof))

    def build_law(check: Callable[..., object]) -> Law:
        result = Law(title, check, over, exhaustive, examples, symbolic, bounds or Bounds(), proof)
        if isinstance(check, Theorem):
            cases = build_generator(check.parameters) if over is None else over
            return attrs.evolve(result, over=cases, proof=proof or TheoremProof((check,), is_the_check=True))
        return result

    return build_law
