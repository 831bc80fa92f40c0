"""The fragment parser and the online learner: time, and memory over a long stream of patterns."""

from functools import partial
from itertools import cycle, product

import netcat as nc
from netcat.paper.experiments import is_exact
from netcat.patterns.populations import POPULATIONS
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_call,
    measure_command,
    measure_peak_megabytes,
    measure_seconds,
    write_file,
)


def build_ring_of_pairs(pair_count):
    """Return a ring of pairs of nodes. The nodes of a pair have the same neighbours, so they can merge."""
    ends = [
        (4 * pair + 2 * source + 1, 4 * ((pair + 1) % pair_count) + 2 * target)
        for pair, source, target in product(range(pair_count), (0, 1), (0, 1))
    ]
    return nc.Network.from_arrays([2] * 2 * pair_count, ends, [0] * len(ends), "a")


def measure_streaming(pattern_count):
    """Learn for five rounds from an endless stream of small staircases, and record the memory ten times."""
    staircases = [POPULATIONS["staircases"].make(size) for size in range(1, 7)]
    interval, megabytes = pattern_count // 10, []

    def generate_patterns():
        for count, pattern in enumerate(cycle(staircases), 1):
            if count % interval == 0:
                megabytes.append(measure_peak_megabytes())
            yield pattern

    parameters = nc.Parameters(num_patterns=pattern_count // 5)
    job = partial(nc.learn_online, generate_patterns(), halting="paper", rounds=4, parameters=parameters)
    seconds = measure_seconds(job, 1)
    note = f"{megabytes[0]:.1f} MB after {interval:,}; at most {max(megabytes):.1f} MB after that"
    return Row("learn online from an iterator", f"{len(megabytes) * interval:,} patterns", seconds, note=note)


def measure_rows(scale):
    nc.learn_online(nc.sample("trellises", 50))  # compiles the kernels
    for name in "staircases", "trellises", "tessellations":
        examples = nc.sample(name, 200 * scale)
        size = f"{len(examples):,} {name}"
        seconds, learnt = measure_call(partial(nc.learn_online, examples))
        round_count = sum(step.kind != "prune" for step in learnt.history)
        note = (
            f"{round_count} splits and merges, {'exact' if is_exact(learnt.grammar, name) else 'not exact'}"
        )
        yield Row("learn online", size, seconds, note=note)
    seconds = measure_seconds(partial(nc.learn_online, examples, halting="paper", rounds=round_count), 1)
    yield Row("learn online, the same rounds without the dreaming test", size, seconds)

    with create_temporary_directory() as directory:
        text = "\n\n".join(map(nc.as_text, nc.sample("staircases", 200 * scale)))
        path = write_file(directory / "staircases.txt", text)
        seconds = measure_command("learn", path, "--method", "online", "-o", directory / "grammar.json")
    yield Row("`learn --method online` command", f"{200 * scale:,} staircases", seconds)

    side = round(30 * scale**0.5)
    pattern = POPULATIONS["tessellations"].make(side, side)
    seconds = measure_seconds(partial(nc.parse_fragments, pattern, learnt.grammar))
    yield Row("fragment parser", f"{pattern.edge_count:,} edges", seconds)
    parameters = nc.Parameters(num_patterns=1000 * scale)
    seconds = measure_seconds(
        partial(nc.choose_split, learnt.multiplicities, examples[:200], parameters=parameters), 1
    )
    yield Row("choose_split", f"{1000 * scale:,} draws of 200 tessellations", seconds)
    weights = nc.multiplicities(nc.identity(build_ring_of_pairs(100 * scale)))
    yield Row("choose_merge", f"{200 * scale:,} nodes", measure_seconds(partial(nc.choose_merge, weights)))
    yield measure_streaming(10_000 * scale)
