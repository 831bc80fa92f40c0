import os
from itertools import count, islice

import joblib
import pytest

from netcat import learn, sample
from netcat.core.errors import BadInput, NetcatError
from netcat.formats.options import ReadLimits
from netcat.runtime.parallel import PREFETCH_ITEMS_PER_WORKER, map_in_parallel, use_cluster
from tests.cli.helpers import run_command, write_rectangle_grammar, write_text_file


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as local_cluster:
        yield local_cluster.scheduler_address


@pytest.fixture
def corpus(tmp_path):
    caption = "x" * (ReadLimits().job_size // 20)  # so that the corpus spans several jobs
    text = "".join(
        f"┌{'─' * (i % 9)}┐\n└{'─' * (i % 9)}{'┘─'[i % 7 == 0]}\n{caption}\n\n" for i in range(150)
    )
    return write_rectangle_grammar(tmp_path), write_text_file(tmp_path / "corpus.txt", text)


@pytest.mark.filterwarnings(r"ignore:\d+ tasks")
def test_infinite_stream_has_bounded_prefetch():
    numbers = count()
    with joblib.parallel_config(backend="threading"):
        assert list(islice(map_in_parallel(str, numbers, jobs=2), 40)) == list(map(str, range(40)))
    assert next(numbers) <= 40 + 4 * PREFETCH_ITEMS_PER_WORKER


def test_processes_give_the_same_output(corpus):
    sequential_result = run_command("parse", *corpus)
    assert (
        sequential_result.err == "128 of 150 accepted.\n"
        and run_command("parse", *corpus, "--jobs", 2) == sequential_result
    )
    assert os.getpid() not in map_in_parallel(lambda _: os.getpid(), [0, 1], jobs=2)


def test_terminated_worker_raises_netcat_error():
    with pytest.raises(NetcatError, match="worker"):
        list(map_in_parallel(os._exit, [1], jobs=2))


def test_jobs_run_on_the_cluster(cluster):
    get_worker = pytest.importorskip("distributed").get_worker

    with use_cluster(cluster):
        assert set(map_in_parallel(lambda _: get_worker().scheduler.address, range(3))) == {cluster}
    with (
        pytest.raises(BadInput, match="no Dask scheduler"),
        use_cluster(cluster.replace("tcp://", "unknown://")),
    ):
        pass


def test_parse_on_a_cluster_matches_sequential_run(cluster, corpus):
    assert run_command("parse", *corpus, "--cluster", cluster) == run_command("parse", *corpus)


def test_score_on_a_cluster_matches_sequential_run(cluster, tmp_path):
    strings, grammar = write_text_file(tmp_path / "a.strings", "ab\nabab\nababab\n" * 20), tmp_path / "g.json"
    assert run_command("learn", strings, "-o", grammar).status == 0
    sequential_result = run_command("score", grammar, strings, strings)
    assert (
        len(sequential_result.out.split()) == 120
        and run_command("score", grammar, strings, strings, "--cluster", cluster) == sequential_result
    )


@pytest.mark.parametrize(
    ("name", "format", "example", "faulty"),
    [
        ("a.txt", "drawing", "┌┐\n└┘\n\n", "┌┐\n└╴\n\n"),
        ("a.traces", "tokens", "open read close\n", "open close\n"),
        ("a.jsonl", "json-tree", '{"id": 1}\n', '{"id": 1, "extra": []}\n'),
    ],
)
def test_repair_on_a_cluster_matches_sequential_run(cluster, tmp_path, name, format, example, faulty):
    path, grammar = write_text_file(tmp_path / name, example * 30), tmp_path / "g.json"
    assert run_command("learn", path, "--format", format, "-o", grammar).status == 0
    arguments = "repair", grammar, write_text_file(path, example + faulty), "--format", format
    sequential_result = run_command(*arguments)
    assert sequential_result.err.endswith("1 sound, 1 repaired, 0 not repaired.\n")
    assert run_command(*arguments, "--cluster", cluster) == sequential_result


def test_reproduce_on_a_cluster_matches_sequential_run(cluster):
    arguments = "reproduce", "triangles", "--seeds", 1, "--halting", "paper", "--rounds", 1, "--json"
    sequential_result = run_command(*arguments)
    assert '"population": "triangles"' in sequential_result.out
    assert run_command(*arguments, "--cluster", cluster) == sequential_result


def test_verify_on_a_cluster_matches_sequential_run(cluster):
    arguments = "verify", "--law", 1, "--law", 4, "--examples", 5, "--exhaustive", 0
    sequential_result = run_command(*arguments)
    assert (
        sequential_result.status == 0
        and run_command(*arguments, "--cluster", cluster).out == sequential_result.out != ""
    )


def test_learning_from_several_seeds_on_a_cluster_matches_sequential_run(cluster):
    examples = sample("triangles", 20)
    with use_cluster(cluster):
        cluster_result = learn(examples, tries=2)
    assert cluster_result == learn(examples, tries=2)
