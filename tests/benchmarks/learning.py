"""The default learner beside the paper's.

`python -m tests.benchmarks.learning` prints recall and exactness against the number of examples.
"""

from functools import partial
from statistics import mean, median

from netcat import accepts, learn, sample
from netcat.paper.experiments import is_exact
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import Row, measure_call

SEEDS = 41, 42, 43


def measure_method(name, method, scale):
    """Return the mean time to learn the population `name` by `method`, and a summary of the grammars."""
    durations, grammars = [], []
    for seed in SEEDS if scale == 1 else SEEDS[:1]:
        seconds, result = measure_call(
            partial(learn, sample(name, 200 * scale, seed=seed), seed, method=method)
        )
        durations.append(seconds)
        grammars.append(result.grammar)
    exact_count = sum(is_exact(grammar, name) for grammar in grammars)
    node_count = median(grammar.node_count for grammar in grammars)
    return mean(durations), f"{node_count} nodes, {exact_count} of {len(grammars)} exact"


def measure_rows(scale):
    for method in "wake-dream", "online":
        learn(sample("stalagmites", 100), method=method)  # compiles, and imports what merging needs
    for name in POPULATIONS:
        seconds, summary = measure_method(name, "wake-dream", scale)
        online_seconds, online_summary = measure_method(name, "online", scale)
        note = f"{summary}; online: {online_summary}"
        yield Row(f"learn {name}", f"{200 * scale:,} examples", seconds, "online", online_seconds, note)


def print_learning_curve(example_counts=(10, 30, 100, 200), seeds=range(31, 36)):
    print("| Examples |", " | ".join(map(str, example_counts)), f"|\n{'|---' * (len(example_counts) + 1)}|")
    for name in POPULATIONS:
        held_out, cells = sample(name, 300, seed=99), []
        for example_count in example_counts:
            grammars = [learn(sample(name, example_count, seed=seed)).grammar for seed in seeds]
            recall = mean(mean(accepts(held_out, grammar)) for grammar in grammars)
            cells.append(f"{recall:.3f}, {sum(is_exact(grammar, name) for grammar in grammars)}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_learning_curve()
