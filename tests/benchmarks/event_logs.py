"""Learning from event logs, reading them and aligning their cases, beside pm4py."""

import random
from collections import Counter, deque
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate

import pandas as pd
import pm4py
from pm4py.algo.conformance.alignments.petri_net import algorithm as alignments
from pm4py.algo.discovery.inductive.dtypes.im_ds import IMDataStructureUVCL
from pm4py.algo.discovery.inductive.variants.im import IMUVCL
from pm4py.objects.log.obj import Event, EventLog, Trace
from pm4py.objects.petri_net.obj import Marking, PetriNet
from pm4py.objects.petri_net.utils.petri_utils import add_arc_from_to

import netcat as nc
from netcat.conformance.aligner import get_aligner
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_call,
    measure_command,
    measure_seconds,
    write_file,
)
from tests.learning.process_models import MODELS, build_automaton, build_chains, sample_trace, sample_traces

CHAIN_COUNT = 4
STEP_COUNT = 3


def sample_case(rng):
    """Return an interleaving of independent chains of steps."""
    return sample_trace(build_chains(CHAIN_COUNT, STEP_COUNT), rng)


def build_models():
    """Return the language of `sample_case` as a grammar, and as a Petri net with its two markings."""
    net, initial, final = PetriNet(), Marking(), Marking()
    for chain in range(CHAIN_COUNT):
        places = [PetriNet.Place(f"p{chain}.{step}") for step in range(STEP_COUNT + 1)]
        net.places.update(places)
        initial[places[0]] = final[places[-1]] = 1
        for step in range(STEP_COUNT):
            transition = PetriNet.Transition(f"t{chain}.{step}", f"{chain}.{step}")
            net.transitions.add(transition)
            add_arc_from_to(places[step], transition, net)
            add_arc_from_to(transition, places[step + 1], net)
    return nc.from_automaton(build_automaton(build_chains(CHAIN_COUNT, STEP_COUNT))), (net, initial, final)


def align_with_pm4py(log, model):
    parameters = {"show_progress_bar": False, "enable_best_worst_cost": False}
    variant = alignments.Variants.VERSION_DIJKSTRA_LESS_MEMORY
    return alignments.apply_log(log, *model, parameters=parameters, variant=variant)


def measure_alignment(scale):
    rng = random.Random(0)
    grammar, model = build_models()
    cases = [sample_case(rng) for _ in range(300 * scale)]
    for case in cases:  # Move one event, and drop another.
        case.insert(rng.randrange(len(case)), case.pop(rng.randrange(len(case))))
        del case[rng.randrange(len(case))]
    patterns = list(map(nc.string_pattern, cases))

    def align_cases():
        get_aligner.cache_clear()
        nc.check_conformance(patterns, grammar)

    row = Row("align a log", f"{len(cases):,} cases", measure_seconds(align_cases), note="all deviate")
    if scale <= 10:
        log = EventLog([Trace([Event({"concept:name": name}) for name in case]) for case in cases])
        row = row._replace(
            peer="pm4py", peer_seconds=measure_seconds(partial(align_with_pm4py, log, model), 1)
        )
    yield row
    pattern = nc.string_pattern(rng.choices(grammar.labels, k=2000 * scale))
    seconds = measure_seconds(partial(nc.repair, pattern, grammar), 1)
    yield Row("align a random string", f"{pattern.edge_count:,} symbols", seconds)


def learn_traces(traces):
    return nc.learn(map(nc.string_pattern, traces))


def discover_with_pm4py(traces):
    """Return the inductive miner's process tree, from its fastest input: the counts of the variants."""
    return IMUVCL({}).apply(IMDataStructureUVCL(Counter(map(tuple, traces))), {})


def measure_learning(scale):
    learn_traces(sample_traces(MODELS["concurrent loops"], 100))  # loads the kernels
    for name, model, count in (
        ("nested concurrency", MODELS["nested concurrency"], 1000),
        ("a long-distance choice", MODELS["long-distance choice"], 1000),
        ("eight concurrent chains", build_chains(8, 2), 1000),
    ):
        traces = sample_traces(model, count * scale)
        seconds, learnt = measure_call(partial(learn_traces, traces))
        is_exact = nc.to_automaton(learnt.grammar).minimal() == build_automaton(model)
        note = f"{learnt.grammar.node_count:,} nodes, {'exact' if is_exact else 'not exact'}"
        peer_seconds = measure_seconds(partial(discover_with_pm4py, traces), 1)
        yield Row(f"learn {name}", f"{len(traces):,} cases", seconds, "pm4py", peer_seconds, note)

    rng = random.Random(0)
    vocabulary_size = 300 * scale
    cumulative_weights = list(accumulate(1 / (rank + 1) for rank in range(vocabulary_size)))
    traces = [
        rng.choices(range(vocabulary_size), cum_weights=cumulative_weights, k=rng.randint(5, 25))
        for _ in range(300 * scale)
    ]
    size = f"{len(traces):,} cases, {vocabulary_size:,} activities"
    yield Row("learn a large vocabulary", size, measure_seconds(partial(learn_traces, traces), 1))


def read_csv_with_pm4py(path):
    keys = {"case_id": "case", "activity_key": "activity", "timestamp_key": "time"}
    pm4py.project_on_event_attribute(pm4py.format_dataframe(pd.read_csv(path, dtype=str), **keys))


def measure_reading(scale, directory):
    rng, start = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    rows, traces = ["case,activity,time"], []
    for case in range(1000 * scale):
        events = [
            (name, start + timedelta(0, 600 * case + step)) for step, name in enumerate(sample_case(rng))
        ]
        rows += (f"c{case},{name},{moment}" for name, moment in events)
        tags = (
            f'<event><string key="concept:name" value="{name}"/>'
            f'<date key="time:timestamp" value="{moment.isoformat()}"/></event>\n'
            for name, moment in events
        )
        traces.append(f'<trace><string key="concept:name" value="c{case}"/>\n{"".join(tags)}</trace>\n')
    read_xes_with_pm4py = partial(pm4py.read_xes, return_legacy_log_object=True, show_progress_bar=False)
    for suffix, text, read_with_pm4py in (
        ("csv", "\n".join(rows), read_csv_with_pm4py),
        ("xes", f"<log>{''.join(traces)}</log>", read_xes_with_pm4py),
    ):
        path = str(write_file(directory / f"log.{suffix}", text))
        seconds = measure_seconds(lambda path=path: deque(nc.read_entries(path), maxlen=0), 2)
        row = Row(f"read a .{suffix} log", f"{len(rows) - 1:,} events", seconds)
        if scale <= 10:
            row = row._replace(peer="pm4py", peer_seconds=measure_seconds(partial(read_with_pm4py, path), 2))
        yield row
    seconds = measure_command("learn", directory / "log.csv", "-o", directory / "grammar.json")
    yield Row("`learn`, a .csv log", f"{len(rows) - 1:,} events", seconds)


def measure_rows(scale):
    yield from measure_learning(scale)
    yield from measure_alignment(scale)
    with create_temporary_directory() as directory:
        yield from measure_reading(scale, directory)
