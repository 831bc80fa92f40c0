"""The results of running laws, as values, table rows and JSON objects."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

import attrs

from netcat.core.display import NotebookDisplayMixin
from netcat.core.messages import format_count
from netcat.laws.counterexample import Counterexample
from netcat.strategies.bounds import Bounds
from netcat.strategies.inspection import list_networks

type Method = Literal["symbolic", "worked", "listed", "exhaustive", "sampled"]
type Status = Literal["proved", "holds", "FAILS", "undecided", "TOO FEW", "no case"]

SUMMARY_PHRASES: frozendict[Status, str] = frozendict(
    {
        "proved": "proved",
        "holds": "held",
        "FAILS": "failed",
        "undecided": "undecided",
        "TOO FEW": "met too few cases",
        "no case": "had no case",
    }
)


def _convert_to_strings(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(values)


@attrs.frozen
class ProofResult:
    """The outcome of an attempt to prove a law for every size.

    Attributes:
        status: "proved" only if every obligation was discharged. A solver's "unknown" is "undecided".
        method: The prover's name, such as "Z3".
        obligation_count: The number of obligations that were given to the prover.
        assumptions: Each instance of induction or coinduction that the proof assumes.
        case: For "refuted", a case for the law's check. The law fails only if the check fails on it.
        reason: For "undecided", what was left open.
        obligations: The name and the SMT-LIB script of each obligation. Each script must be unsatisfiable.
        needs_cases: Whether the proof relies on the law's cases to connect its definitions with the code.
    """

    status: Literal["proved", "refuted", "undecided"]
    method: str
    obligation_count: int = 1
    assumptions: tuple[str, ...] = attrs.field(default=(), converter=_convert_to_strings)
    case: Any = None
    reason: str = ""
    obligations: tuple[tuple[str, str], ...] = attrs.field(default=(), repr=False)
    needs_cases: bool = True

    def __str__(self) -> str:
        if self.status == "refuted":
            return f"model from {self.method}"
        if self.status == "undecided":
            return f"not proved by {self.method}" + (f" ({self.reason})" if self.reason else "")
        details = [format_count(self.obligation_count, "obligation")]
        if self.assumptions:
            details.append(format_count(len(self.assumptions), "assumption"))
        return f"{self.method} proof ({', '.join(details)})"


@attrs.frozen
class CaseSizes:
    """The maxima over the networks of the random cases that met a law's hypothesis."""

    nodes: int = 0
    edges: int = 0
    hooks_per_node: int = 0
    labels: int = 0

    def include_case(self, case: Any) -> Self:
        """Return the maxima with the networks of ``case`` included."""
        rows = [(self.nodes, self.edges, self.hooks_per_node, self.labels)]
        for network in list_networks(case):
            max_hook_count = max(network.hook_counts.tolist(), default=0)
            rows.append((network.node_count, network.edge_count, max_hook_count, len(network.labels)))
        return type(self)(*map(max, zip(*rows)))


@attrs.frozen
class Tally:
    """The cases that one search method tried.

    Attributes:
        method: How the cases were obtained.
        met_count: The number of cases that met the hypothesis non-trivially, and on which the law held.
        tried_count: The number of cases on which the check ran. Random ones are distinct.
        skip_counts: The number of cases skipped for each reason, during construction or by the check.
        largest: The largest sizes among the random cases that met the hypothesis.
        max_edges: For an exhaustive search, the maximum number of edges in a network.
        bounds: For a random search with a generator, the widest bounds that it used.
        seed: For a random search, its seed.
        is_complete: False if the time limit ended the search before it had the cases that it needed.
    """

    method: Method
    met_count: int
    tried_count: int
    skip_counts: frozendict[str, int] = frozendict()
    largest: CaseSizes = CaseSizes()
    max_edges: int | None = None
    bounds: Bounds | None = None
    seed: int | None = None
    is_complete: bool = True

    def __str__(self) -> str:
        if self.method in ("symbolic", "worked"):
            return "symbolic proof" if self.method == "symbolic" else "worked example"
        method = f"exhaustive({self.max_edges})" if self.max_edges else self.method
        return (
            f"{method} {self.met_count:,}/{self.tried_count:,}{'' if self.is_complete else ' (out of time)'}"
        )

    def format_sizes(self) -> Iterator[str]:
        """Yield the bounds of a random search, and the size of its largest network."""
        if self.bounds is not None:
            yield (
                f"bounds {format_count(self.bounds.max_nodes, 'node')},"
                f" {format_count(self.bounds.max_hooks, 'hook')},"
                f" {format_count(self.bounds.max_labels, 'label')}"
            )
        if self.largest.nodes:
            yield f"largest network {format_count(self.largest.nodes, 'node')}"


@attrs.frozen(repr=False)
class Verdict(NotebookDisplayMixin):
    """The outcome of running one law. It is true if the status is "proved", "holds" or "no case".

    Attributes:
        title: The law's title.
        name: The law's name.
        status: "proved" for every size; "holds" on the cases tried; "FAILS"; "undecided" if limits left most
            cases open; "TOO FEW" if few cases met the hypothesis; "no case" if there was nothing to try.
        tallies: The counts of each search method that ran.
        counterexample: The failing case, if the status is "FAILS".
        proof: The outcome of the law's proof, if one was attempted.
    """

    title: str
    name: str
    status: Status
    tallies: tuple[Tally, ...]
    counterexample: Counterexample | None = None
    proof: ProofResult | None = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "holds", "no case")

    def __repr__(self) -> str:
        return repr(Report((self,)))

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the proof assumes, if the status is "proved"."""
        return self.proof.assumptions if self.proof is not None and self.status == "proved" else ()

    @property
    def skip_counts(self) -> dict[str, int]:
        """The number of cases skipped for each reason, over all search methods."""
        return dict(sum((Counter(dict(tally.skip_counts)) for tally in self.tallies), Counter()))

    def format_row(self, title_width: int = 0, name_width: int = 0) -> str:
        """Return the verdict's row of a table, followed by a line for each assumption.

        Args:
            title_width: The minimum width of the title column.
            name_width: The minimum width of the name column.
        """
        methods = [*([self.proof] if self.proof else []), *self.tallies]
        evidence = [", ".join(map(str, methods))]
        if self.counterexample is None:
            evidence += [text for tally in self.tallies for text in tally.format_sizes()]
            if skip_counts := self.skip_counts:
                evidence.append(
                    "skipped " + ", ".join(f"{n:,} {reason}" for reason, n in skip_counts.items())
                )
        row = f"{self.title:{title_width}}  {self.name:{name_width}}  {self.status:7}  {'; '.join(evidence)}"
        return "\n".join([row.rstrip(), *(f"    assumes {assumption}" for assumption in self.assumptions)])

    def build_json_object(self) -> dict[str, Any]:
        """Return the verdict as ``verify --json`` prints it."""
        bounds: dict[str, Any] = {}
        searches = []
        for tally in self.tallies:
            search = attrs.asdict(tally, filter=attrs.filters.exclude("bounds", "max_edges", "skip_counts"))
            searches.append(search | {"skip_counts": dict(tally.skip_counts)})
            if tally.max_edges is not None:
                bounds["max_exhaustive_edges"] = tally.max_edges
            if tally.bounds is not None:
                bounds |= attrs.asdict(tally.bounds)
        return {
            "title": self.title,
            "name": self.name,
            "status": self.status,
            "bounds": bounds,
            "searches": searches,
            "skip_counts": self.skip_counts,
            "proof": self.proof
            and attrs.asdict(self.proof, filter=attrs.filters.exclude("case", "obligations", "needs_cases")),
            "counterexample": self.counterexample and repr(self.counterexample),
        }


@attrs.frozen(repr=False)
class Report(Sequence[Verdict]):
    """A sequence of verdicts. It is true if they all are, and prints as a table and the counterexamples."""

    verdicts: tuple[Verdict, ...]

    def __getitem__(self, index: Any) -> Any:
        return self.verdicts[index]

    def __len__(self) -> int:
        return len(self.verdicts)

    def __bool__(self) -> bool:
        return all(self.verdicts)

    def format_summary(self) -> str:
        """Return the number of laws with each status, in words."""
        counts = Counter(verdict.status for verdict in self)
        return ", ".join(f"{counts[key]} {phrase}" for key, phrase in SUMMARY_PHRASES.items() if counts[key])

    def format_counterexamples(self) -> Iterator[str]:
        """Yield a paragraph of Python for each counterexample."""
        for verdict in self:
            if verdict.counterexample:
                yield f"# A counterexample to {verdict.name}:\n{verdict.counterexample!r}"

    def __repr__(self) -> str:
        title_width = max((len(verdict.title) for verdict in self), default=0)
        name_width = max((len(verdict.name) for verdict in self), default=0)
        table = "\n".join(verdict.format_row(title_width, name_width) for verdict in self)
        return "\n\n".join([table, *self.format_counterexamples()])
