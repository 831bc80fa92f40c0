"""Loading laws from files, selecting among them, and running many."""

import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from os import PathLike, fsencode
from pathlib import Path
from typing import Any

lazy import joblib

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.laws.definition import Law
from netcat.laws.options import validate_time_limit
from netcat.laws.results import Report, Verdict
from netcat.runtime.parallel import map_in_parallel
from netcat.strategies.generators import generate_grammar

PACKAGE_DIRECTORY = Path(__file__).parents[1]

_laws_by_path: dict[Path, list[Law]] = {}


def find_proof_files(package_directory: Path = PACKAGE_DIRECTORY) -> list[Path]:
    """Return the files of proofs/, propositions first.

    Args:
        package_directory: The package. proofs/ is inside it once installed, and beside it in a checkout.
    """
    for directory in package_directory / "proofs", package_directory.parent / "proofs":
        if paths := list(directory.glob("[!_]*.py")):
            return sorted(paths, key=lambda path: (not path.stem.startswith("proposition"), path.stem))
    raise BadInput(f"there is no proofs directory in or beside {package_directory}")


def _register_package(directory: Path) -> str:
    """Return the name of a package for ``directory``, so that its files can import each other relatively."""
    name = f"netcat_laws_{sha256(fsencode(directory)).hexdigest()[:8]}"
    if name not in sys.modules:
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(directory)]
        sys.modules[name] = importlib.util.module_from_spec(spec)
    return name


def _load_laws(path: Path) -> list[Law]:
    """Run the Python file at ``path``, once in a process, and return the laws among its globals."""
    if path not in _laws_by_path:
        name = f"{_register_package(path.parent)}.{path.name.removesuffix('.py').replace('.', '_')}"
        if name not in sys.modules:  # Another file may have imported it.
            loader: Any = importlib.machinery.SourceFileLoader(name, str(path))
            spec = importlib.util.spec_from_file_location(name, path, loader=loader)
            assert spec is not None
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                loader.exec_module(sys.modules[name])
            except Exception as error:
                del sys.modules[name]
                raise BadInput(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
        _laws_by_path[path] = [value for value in vars(sys.modules[name]).values() if isinstance(value, Law)]
    return _laws_by_path[path]


def proofs(*selectors: str, files: Iterable[str | PathLike[str]] | None = None) -> list[Law]:
    """Return laws of proofs/, or of other Python files.

    Args:
        *selectors: Each selects by name, by file, or by words of a title, in any letter case. With none,
            every law is returned.
        files: Python files to run and take the laws from, in place of proofs/.

    >>> proofs("7(b)") == proofs("proposition 7b") == proofs("the_square_commutes")
    True
    """
    paths = find_proof_files() if files is None else [Path(file).resolve() for file in files]
    entries: dict[int, tuple[Law, str]] = {}  # A law that several files import is listed once.
    for path in paths:
        for law in _load_laws(path):
            entries.setdefault(id(law), (law, path.stem))
    if not entries:
        raise BadInput(f"there is no law in {', '.join(map(str, paths))}")
    return select_laws(list(entries.values()), selectors)


def select_laws(entries: Sequence[tuple[Law, str]], selectors: Sequence[str]) -> list[Law]:
    """Return the laws that match any of ``selectors``. An entry is a law and the stem of its file."""
    for selector in selectors:
        if not any(_matches_selector(selector, *entry) for entry in entries):
            hint = "`netcat-grammar verify --list` names them all"
            raise BadInput(f"no law is called {format_value(selector)}; {hint}")
    return [
        law
        for law, stem in entries
        if not selectors or any(_matches_selector(selector, law, stem) for selector in selectors)
    ]


def _normalise_words(text: str) -> str:
    """Return the words and numbers of ``text`` in lower case, each between two spaces."""
    return " ".join(["", *re.findall(r"\d+|[^\W\d_]+", text.casefold()), ""])


def _matches_selector(selector: str, law: Law, file_stem: str) -> bool:
    words = _normalise_words(Path(selector).stem if selector.endswith(".py") else selector)
    if words[1:2].isdigit():
        words = f" proposition{words}"
    if words in (_normalise_words(law.name), _normalise_words(file_stem)):
        return True
    return not words.isspace() and words in _normalise_words(law.title)


def iterate_verdicts(
    laws: Iterable[Law], jobs: int = 1, time_limit: float | None = None, **options: Any
) -> Iterator[Verdict]:
    """Yield the verdicts of ``verify`` one at a time, in the order of ``laws``."""
    laws = list(laws)
    validate_time_limit(time_limit)
    if time_limit is not None and laws:
        worker_count = joblib.effective_n_jobs(jobs or 1)
        round_count = -(-len(laws) // worker_count)
        options["time_limit"] = time_limit / round_count
    # Not every strategy can be pickled, so a law from a file is sent to a worker as its location.
    location_by_id = {
        id(law): (path, index) for path, loaded in _laws_by_path.items() for index, law in enumerate(loaded)
    }
    # Slow laws start first, so that no worker is left with one when the others have finished.
    schedule = sorted(range(len(laws)), key=lambda index: jobs != 1 and not _is_slow(laws[index]))
    tasks = [location_by_id.get(id(laws[index]), laws[index]) for index in schedule]
    return _restore_order(
        zip(schedule, map_in_parallel(partial(_run_law, options), tasks, jobs), strict=True)
    )


def _is_slow(law: Law) -> bool:
    """Return whether ``law`` has a proof, or by default an exhaustive search of thousands of cases."""
    if law.exhaustive is None:
        return law.proof is not None or law.over is generate_grammar
    return law.proof is not None or law.exhaustive > 1


def _restore_order(indexed_verdicts: Iterable[tuple[int, Verdict]]) -> Iterator[Verdict]:
    """Yield the verdicts by index from 0, each as soon as those before it have arrived."""
    pending = {}
    next_index = 0
    for index, verdict in indexed_verdicts:
        pending[index] = verdict
        while next_index in pending:
            yield pending.pop(next_index)
            next_index += 1


def _run_law(options: dict[str, Any], task: Law | tuple[Path, int]) -> Verdict:
    if isinstance(task, Law):
        return task.run(**options)
    path, index = task
    return _load_laws(path)[index].run(**options)


def verify(
    laws: Iterable[Law] | None = None, *, jobs: int = 1, time_limit: float | None = None, **options: Any
) -> Report:
    """Run laws, and return their verdicts.

    Args:
        laws: The laws to run; by default, all of proofs/.
        jobs: The number of processes, or -1 for one on each core.
        time_limit: The total number of seconds to search for, divided equally among the laws.
        **options: The other options of ``Law.run``.
    """
    return Report(tuple(iterate_verdicts(proofs() if laws is None else laws, jobs, time_limit, **options)))
