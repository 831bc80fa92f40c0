"""Process trees: random traces of each, and its exact language by Antimirov's derivatives.

A model is an activity, or a tuple of an operator and its operands.
"""

import random

from netcat import Automaton

REPEAT_PROBABILITY = 0.35


def build_sequence(*operands):
    return "sequence", *operands


def build_choice(*operands):
    return "choice", *operands


def build_parallel(*operands):
    return "parallel", *operands


def build_loop(body, repetition):
    return "loop", body, repetition


def build_option(operand):
    return build_choice(operand, build_sequence())


def build_chains(chain_count, step_count):
    chains = ([f"{chain}.{step}" for step in range(step_count)] for chain in range(chain_count))
    return build_parallel(*(build_sequence(*chain) for chain in chains))


MODELS = {
    "nested concurrency": build_sequence(
        "a",
        build_parallel(
            build_sequence("b", build_parallel("c", build_sequence(*"de")), "f"),
            build_sequence("g", build_choice(*"hi"), "j"),
            "k",
        ),
        "l",
    ),
    "concurrent choices": build_parallel(
        build_choice(*"abc"),
        build_choice(build_sequence(*"de"), build_sequence(*"fg")),
        build_sequence("h", build_choice(*"ij")),
    ),
    "optional steps": build_parallel(
        build_option("a"),
        build_sequence("b", build_option("c"), "d"),
        build_option(build_sequence(*"ef")),
        "g",
    ),
    "concurrent loops": build_sequence(
        "a",
        build_parallel(build_loop(*"bc"), build_sequence("d", build_loop(build_sequence(*"ef"), "g")), "h"),
        "i",
    ),
    "long-distance choice": build_choice(
        *(
            build_sequence(first, build_parallel(*"pq", build_sequence(*"rst")), build_loop(*"uv"), last)
            for first, last in ("aA", "bB", "cC")
        )
    ),
}


def sample_trace(model, rng):
    match model:
        case "sequence", *operands:
            return [activity for operand in operands for activity in sample_trace(operand, rng)]
        case "choice", *operands:
            return sample_trace(rng.choice(operands), rng)
        case "loop", body, repetition:
            is_repeated = rng.random() < REPEAT_PROBABILITY
            return sample_trace(build_sequence(body, repetition, model) if is_repeated else body, rng)
        case "parallel", *operands:
            threads = [sample_trace(operand, rng) for operand in operands]
            schedule = [thread for thread in threads for _ in thread]
            rng.shuffle(schedule)
            return [thread.pop(0) for thread in schedule]
    return [model]


def sample_traces(model, count, seed=0):
    rng = random.Random(seed)
    return [sample_trace(model, rng) for _ in range(count)]


def accepts_empty_trace(model):
    match model:
        case "choice", *operands:
            return any(map(accepts_empty_trace, operands))
        case "loop", body, _:
            return accepts_empty_trace(body)
        case _, *operands:
            return all(map(accepts_empty_trace, operands))
    return False


def generate_derivatives(model):
    """Yield each first activity with the model of what may follow it."""
    match model:
        case "choice", *operands:
            for operand in operands:
                yield from generate_derivatives(operand)
        case "loop", body, repetition:
            yield from generate_derivatives(
                build_sequence(body, build_option(build_sequence(repetition, model)))
            )
        case "parallel", *operands:
            for index, operand in enumerate(operands):
                for activity, rest in generate_derivatives(operand):
                    yield activity, build_parallel(*operands[:index], rest, *operands[index + 1 :])
        case "sequence", first, *others:
            for activity, rest in generate_derivatives(first):
                yield activity, build_sequence(rest, *others) if others else rest
            if accepts_empty_trace(first):
                yield from generate_derivatives(build_sequence(*others))
        case str():
            yield model, build_sequence()


def build_automaton(model):
    states, transitions = [model], []
    index_by_state = {model: 0}
    for source, state in enumerate(states):
        for activity, target in generate_derivatives(state):
            if target not in index_by_state:
                index_by_state[target] = len(states)
                states.append(target)
            transitions.append((source, activity, index_by_state[target]))
    final_states = [index for index, state in enumerate(states) if accepts_empty_trace(state)]
    return Automaton(transitions, [0], final_states).minimal()
