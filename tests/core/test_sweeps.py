import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import engine
from engine.methods import method
from engine.sweeps import Outline, combinations, local_threads


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


def summaries(results):
    return [result.summary() for result in results]


def test_a_sweep_is_each_combination_fitted_alone():
    data = method("manifolds").recipe(size=300).generate()
    vary = {"epsilon": [0.01, 1.0], "seed": [0, 1, 2]}
    swept = engine.sweep(engine.ManifoldClustering(max_dimension=2), data, vary)
    alone = [engine.ManifoldClustering(max_dimension=2, **c).fit(data) for c in combinations(vary)]
    assert summaries(swept) == summaries(alone)
    assert [each.settings["seed"] for each in swept] == [0, 1, 2] * 2
    fine, again, coarse = (Outline.of(swept[index]) for index in (0, 1, 3))
    assert fine.same_answer(again) and not fine.same_answer(coarse)


@pytest.mark.parametrize("vary", [{"seed": []}, {"seed": range(20_000)}, {"seed": [0, -1]}])
def test_a_bad_sweep_is_refused(vary):
    with pytest.raises(engine.InputError):
        engine.sweep(engine.MarkovMixture(), [["a", "b"]], vary)


def test_a_cluster_gives_the_same_results(client, name, result):
    search, vary = method(name).search(), {"seed": [0, 1, 2]}
    remote = engine.sweep(search, result.data, vary, client.get_executor(pure=False))
    assert summaries(remote) == summaries(engine.sweep(search, result.data, vary))


def test_a_study_gives_the_same_tables_on_a_cluster(client, name):
    study = method(name).study
    with local_threads() as threads:
        local = list(study(threads, None, True))
    remote = list(study(client.get_executor(pure=False), None, True))
    assert local and all(a.table.equals(b.table) for a, b in zip(local, remote, strict=True))


def test_the_command_line_reaches_a_cluster(client):
    command = [sys.executable, "-m", "explorer", "sweep", "sequences", "example:planted"]
    command += ["--vary", "clusters=1,2", "--json"]
    before = client.cluster.scheduler.n_tasks
    remote = subprocess.check_output([*command, "--scheduler", client.scheduler.address])
    assert client.cluster.scheduler.n_tasks == before + 2
    assert json.loads(remote) == json.loads(subprocess.check_output(command))


def test_losing_a_worker_loses_no_run(client):
    data, vary = method("manifolds").recipe().generate(), {"seed": range(24)}
    address, process = next(iter(client.run(os.getpid).items()))
    killed = threading.Event()

    def kill_it_at_work():
        for _ in range(6000):
            if client.processing().get(address):
                os.kill(process, signal.SIGKILL)
                killed.set()
                return
            time.sleep(0.01)

    threading.Thread(target=kill_it_at_work, daemon=True).start()
    remote = engine.sweep(engine.ManifoldClustering(), data, vary, client.get_executor(pure=False))
    assert killed.is_set()
    assert summaries(remote) == summaries(engine.sweep(engine.ManifoldClustering(), data, vary))
