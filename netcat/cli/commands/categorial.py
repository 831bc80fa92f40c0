"""``netcat-grammar categorial``: learn AB grammars from sentences, and parse with them."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Exit, Option

from netcat import categorial
from netcat.categorial.grammars import Grammar
from netcat.categorial.notation import format_sentence
from netcat.categorial.specialisation import DEFAULT_STEP_BUDGET
from netcat.cli.options import DEFAULT_READ_OPTIONS, TEXT_READ_OPTIONS, Json, Output, expand_read_options
from netcat.cli.output import check_output, is_standard_output, require_replaceable
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.core.errors import BadInput, OutOfBudget, UnknownName
from netcat.core.messages import format_count, format_value
from netcat.formats.atomic_write import write_atomically
from netcat.formats.compression import get_content_suffix
from netcat.formats.lexicons import Line, read_lexicon, read_sentence_lines, read_structure_lines, read_types
from netcat.formats.options import ReadOptions
from netcat.formats.sources import build_source

Lexicon = Annotated[Path, Argument(metavar="LEXICON", help="Lines like 'John: S/IV'.", show_default=False)]
Sentences = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Files or directories, a sentence a line; - is standard input."),
]
Lowercase = Annotated[bool, Option("--lowercase", help="Put every word in lower case.")]
Length = Annotated[
    int, Option(min=1, max=1000, metavar="N", help="The maximum number of words in a sentence.")
]


class _Corpus(NamedTuple):
    """The examples to learn from.

    Attributes:
        lines: The source line of each sentence.
        sentences: The words of each sentence.
        structures: The structure of each sentence, if the files give structures.
        types: The Montague type of each word, if any are given.
    """

    lines: Sequence[Line]
    sentences: list[tuple[str, ...]]
    structures: list[categorial.Structure] | None
    types: dict[str, str] | None


@expand_read_options(*TEXT_READ_OPTIONS)
def run_learn(
    files: Sentences,
    output: Output = None,
    types: Annotated[Path | None, Option(metavar="FILE", help="Lines like 'runs: <e,t>'.")] = None,
    bidirectional: Annotated[bool, Option("--bidirectional", "-b", help="Allow \\ as well as /.")] = False,
    structures: Annotated[bool, Option("--structures", help="Lines are like '(a / man) / runs'.")] = False,
    top: Annotated[int, Option(min=0, metavar="N", help="How many hypotheses to print; 0 is all.")] = 5,
    length: Length = 8,
    steps: Annotated[bool, Option("--steps", help="Show each sentence's splits and merges.")] = False,
    budget: Annotated[int, Option(min=1, metavar="N", help="Steps of search.")] = DEFAULT_STEP_BUDGET,
    lowercase: Lowercase = False,
    as_json: Json = False,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Print the most general rigid grammars that fit, smallest language first. -o saves the first."""
    if output is not None:
        check_output(output, [*files, types])
        require_replaceable(output, "a lexicon", _is_saved_lexicon)
    corpus = _read_corpus(files, types, structures, lowercase, read_options)
    hypotheses, budget_error = _find_hypotheses(corpus, bidirectional, budget)
    is_complete = budget_error is None
    ranked = categorial.rank(hypotheses, length)
    if output is not None and ranked:
        _save_lexicon(ranked[0][1], output, is_complete)
    print_line = print_diagnostic if output is not None and is_standard_output(output) else print_result
    for rank, (size, grammar) in enumerate(ranked[: top or None], 1):
        all_steps = categorial.steps(grammar, corpus.sentences, corpus.types) if steps else ()
        step_texts = [str(step) for step in all_steps if step.constraints]
        if as_json:
            record = {
                "lexicon": _encode_lexicon(grammar),
                "size": size,
                "complete": is_complete,
                "steps": step_texts,
            }
            print_line(json.dumps(record))
            continue
        total = f"{len(ranked):,}" if is_complete else f"{len(ranked):,}+"
        heading = f"hypothesis {rank} of {total}: size {size:,} up to {length} words"
        comment = "\n".join([heading, *step_texts]).replace("\n", "\n# ")
        print_line(("\n" if rank > 1 else "") + f"# {comment}\n{grammar}")
    if budget_error is not None:
        raise budget_error


def _read_corpus(
    files: list[Path], types_path: Path | None, has_structures: bool, lowercase: bool, options: ReadOptions
) -> _Corpus:
    normalise_word = str.lower if lowercase else str
    types = None
    if types_path is not None:
        types = {normalise_word(word): text for word, text in read_types(types_path, options=options).items()}
    read_lines = read_structure_lines if has_structures else read_sentence_lines
    lines, examples = zip(*read_lines(files, options=options))
    sentences = [
        tuple(map(normalise_word, example.words if has_structures else example)) for example in examples
    ]
    structures = None
    if has_structures:
        structures = [
            categorial.Structure(words, example.shape) for words, example in zip(sentences, examples)
        ]
    corpus = _Corpus(lines, sentences, structures, types)
    _check_words(corpus)
    return corpus


def _check_words(corpus: _Corpus) -> None:
    """Raise at the first word that has no type, and warn about a corpus that was probably misread."""
    first_line_by_word: dict[str, Line] = {}
    for line, words in zip(corpus.lines, corpus.sentences):
        for word in words:
            first_line_by_word.setdefault(word, line)
    for word, line in first_line_by_word.items():
        if corpus.types is not None and word not in corpus.types:
            with line.add_error_location():
                categorial.initial_assignment([word], corpus.types)
    for word in first_line_by_word:
        if word != word.lower() and word.lower() in first_line_by_word:
            spellings = f"{format_value(word)} and {format_value(word.lower())}"
            print_diagnostic(f"{spellings} count as two words; --lowercase makes them one")
            break
    if corpus.structures is None and all({"/", "\\"} & set(words) for words in corpus.sentences):
        print_diagnostic("Slashes count as words here; if these lines are structures, use --structures")


def _find_hypotheses(
    corpus: _Corpus, bidirectional: bool, budget: int
) -> tuple[list[Grammar], OutOfBudget | None]:
    """Return the grammars that fit `corpus`, and the error if the search for them is incomplete."""
    hypotheses = []
    try:
        if corpus.structures is not None:
            hypotheses.append(categorial.generalise(corpus.structures, corpus.types))
        else:
            hypotheses.extend(
                categorial.specialise(corpus.sentences, bidirectional, corpus.types, budget=budget)
            )
    except categorial.NoRigidGrammar as error:
        raise BadInput(f"{corpus.lines[error.index or 0].location}: {error}") from None
    except OutOfBudget as error:
        return hypotheses, error
    if hypotheses:
        return hypotheses, None
    index = categorial.first_misfit(corpus.sentences, bidirectional, corpus.types, budget=budget) or 0
    message = f"no rigid grammar fits {format_value(format_sentence(corpus.sentences[index]))}"
    if index:
        message += " along with the sentences before it"
    if not bidirectional:
        message += "; --bidirectional also allows arguments on the left"
    raise BadInput(f"{corpus.lines[index].location}: {message}")


def _is_saved_lexicon(path: Path) -> bool:
    """Return whether `path` is a lexicon with colons. Two-word sentences would read as one without them."""
    lines = [
        line for line in build_source(path).read_lines() if line.strip("{} ") and not line.startswith("#")
    ]
    return all(":" in line for line in lines) and bool(read_lexicon(path).entries)


def _save_lexicon(grammar: Grammar, output: Path, is_complete: bool) -> None:
    if get_content_suffix(output) == ".json":
        text = json.dumps(_encode_lexicon(grammar), ensure_ascii=False, indent=2)
    else:
        text = str(grammar) if is_complete else f"# from an incomplete search\n{grammar}"
    write_atomically(output, text + "\n")


def _encode_lexicon(rigid_grammar: Grammar) -> dict[str, str]:
    return {word: str(category) for word, category in rigid_grammar.entries}


@expand_read_options(*TEXT_READ_OPTIONS)
def run_parse(
    lexicon: Lexicon,
    files: Sentences,
    derivations: Annotated[int, Option(min=0, metavar="N", help="How many to print for a sentence.")] = 1,
    lowercase: Lowercase = False,
    as_json: Json = False,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Count and print each sentence's derivations. Status 1 if any has none, and 2 for an unknown word."""
    normalise_word = str.lower if lowercase else str
    entries = read_lexicon(lexicon, options=read_options).entries
    grammar = Grammar((normalise_word(word), category) for word, category in entries)
    status = ExitStatus.SUCCESS
    for line, raw_words in read_sentence_lines(files, options=read_options):
        words = list(map(normalise_word, raw_words))
        status = max(status, _report_sentence(grammar, words, line, derivations, as_json))
    raise Exit(status)


def _report_sentence(
    grammar: Grammar, words: list[str], line: Line, max_shown_count: int, as_json: bool
) -> ExitStatus:
    try:
        with line.add_error_location():
            chart = grammar.build_chart(words)
    except UnknownName as error:
        print_diagnostic(error)
        if as_json:
            print_result(json.dumps({"accepted": False, "sentence": words, "error": str(error)}))
        return ExitStatus.FAILURE
    count = chart.derivation_counts.get(chart.get_root_item(0), 0)
    texts = list(
        map(str, islice(chart.iterate_derivations(words, 0, grammar.subcategories), max_shown_count))
    )
    if as_json:
        print_result(
            json.dumps({"accepted": count > 0, "sentence": words, "count": count, "derivations": texts})
        )
    elif count:
        print_result("\n  ".join([f"{line.location}: {format_count(count, 'derivation')}", *texts]))
    else:
        phrases = (f"[{category} {format_sentence(phrase)}]" for phrase, category in grammar.phrases(words))
        print_result(f"{line.location}: rejected; it reduces no further than\n  {' '.join(phrases)}")
    return ExitStatus.SUCCESS if count else ExitStatus.NO


@expand_read_options(*TEXT_READ_OPTIONS)
def run_automaton(
    lexicon: Lexicon,
    full: Annotated[bool, Option("--full", help="Leave out the simplification.")] = False,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Print a lexicon's recursive automaton."""
    automaton = categorial.automaton(read_lexicon(lexicon, options=read_options))
    print_result(automaton if full else automaton.simplify())


@expand_read_options(*TEXT_READ_OPTIONS)
def run_generate(
    lexicon: Lexicon, length: Length = 5, read_options: ReadOptions = DEFAULT_READ_OPTIONS
) -> None:
    """Print a lexicon's sentences, shortest first. Status 1 if there is none."""
    sentences = categorial.automaton(read_lexicon(lexicon, options=read_options)).language(length)
    for words in sentences:
        print_result(format_sentence(words))
    if not sentences:
        print_diagnostic(f"There is no sentence within --length {length}.")
        raise Exit(ExitStatus.NO)


CATEGORIAL_COMMANDS = frozendict(
    learn=run_learn, parse=run_parse, automaton=run_automaton, generate=run_generate
)
