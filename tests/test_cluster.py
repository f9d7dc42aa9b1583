"""A real Dask scheduler and two real workers, on loopback."""

import json
import subprocess
import time

import distributed
import numpy as np
import psutil
import pytest

import chinchon_agents as ca
from helpers import Returner, executable, linear_policy


@pytest.fixture
def cluster(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    processes = []

    def start(*arguments):
        common = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "s.json",
        ]
        processes.append(
            subprocess.Popen([executable("dask"), *arguments, *common], cwd=elsewhere, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=str(elsewhere / "s.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_same_result_though_a_worker_dies_and_the_result_so_far_if_it_stops(cluster, tmp_path):
    client, (scheduler, *workers) = cluster
    linear_policy(tmp_path / "p.onnx", np.random.default_rng(0).normal(size=(419, 84)).astype(np.float32))
    arguments = ["p.onnx:temperature=1", "greedy", "--matches", "1200", "--seed", "0", "--json", "--record", "m.jsonl"]
    with subprocess.Popen(
        [executable("chinchon"), "duel", *arguments, "--scheduler", client.scheduler.address],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
    ) as duel:
        record = tmp_path / "m.jsonl"
        while duel.poll() is None and not (record.exists() and record.stat().st_size):
            time.sleep(0.01)
        while not all(client.processing().values()):
            assert duel.poll() is None
        workers[0].kill()
        remote = json.loads(duel.communicate(timeout=200)[0])
    local = ca.duel(f"{tmp_path}/p.onnx:temperature=1", "greedy", matches=1_200, seed=0).to_dict()
    assert len(client.nthreads()) == 1
    assert [remote[key] for key in ("win_rate", "points", "styles")] == [
        local[key] for key in ("win_rate", "points", "styles")
    ]

    options = {"until": "decided", "seed": 0, "on_error": "forfeit"}
    there, here = (
        ca.duel(lambda position: position.legal[-1], "greedy", rules="mini", scheduler=address, **options)
        for address in (client.scheduler.address, None)
    )
    assert (there.matches, there.interval, there.verdict) == (here.matches, here.interval, "worse")
    assert not psutil.Process(workers[1].pid).children()

    with pytest.raises(ca.AgentError, match="cannot import"):
        ca.duel(Returner(), "greedy", matches=2, scheduler=client.scheduler.address)

    endless = [executable("chinchon"), "duel", "greedy", "random", "--matches", "9999999", "--json", "--record", "n"]
    with subprocess.Popen(
        [*endless, "--scheduler", client.scheduler.address],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as duel:
        while duel.poll() is None and not (
            (tmp_path / "n").exists() and (tmp_path / "n").read_bytes().count(b"\n") > 30
        ):
            time.sleep(0.01)
        client.close()
        scheduler.terminate()
        out, err = duel.communicate(timeout=200)
    assert (duel.returncode, b"Traceback" in err, b"was lost" in err.splitlines()[-1]) == (2, False, True), err.decode()
    assert json.loads(out)["matches"] > 0
