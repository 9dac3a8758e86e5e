"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client
from support import assert_identical, ring

import neurosc
from neurosc.runner import workers

CONFIG = ring(
    {"beta": {"start": 1.1, "stop": 2, "num": 200}}, N=7, alpha=1, t_end=20, traces=True, samples=5
)
_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class Cluster:
    def __init__(self):
        self.processes = []
        Path("bare").mkdir()
        Path("bare/neurosc.py").write_text("raise ModuleNotFoundError('neurosc')")

    def _start(self, *arguments, has_neurosc):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file=dask.json"]
        environment = os.environ | ({} if has_neurosc else {"PYTHONPATH": "bare"})
        self.processes.append(subprocess.Popen([*command, *_LOOPBACK], env=environment))
        return self.processes[-1]

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port=0", has_neurosc=False)
        while not (Path("dask.json").exists() and Path("dask.json").read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(Path("dask.json").read_text())["address"]

    def start_worker(self, has_neurosc=True):
        options = ("--nthreads=1", "--no-nanny", "--local-directory=scratch")
        return self._start("worker", *options, has_neurosc=has_neurosc)

    def wait_for_workers(self, count):
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)


@pytest.fixture
def cluster():
    cluster = Cluster()
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


def killing(process):
    def progress(stage, done, total):
        if 0 < done < total:
            process.kill()

    return progress


def test_a_sweep_survives_a_lost_worker_and_resumes_after_a_lost_scheduler(cluster, caplog):
    local = neurosc.compare_theory(CONFIG)
    victim, _ = cluster.start_worker(), cluster.start_worker()
    cluster.wait_for_workers(2)
    remote = neurosc.compare_theory(CONFIG, scheduler=cluster.address, progress=killing(victim))
    assert victim.poll() == -9
    assert_identical(remote, local)

    with pytest.raises(neurosc.NeuroscError, match="the scheduler has gone"):
        progress = killing(cluster.scheduler)
        neurosc.compare_theory(CONFIG, output="x.h5", scheduler=cluster.address, progress=progress)
    with caplog.at_level("INFO", "neurosc"):
        assert_identical(neurosc.compare_theory(CONFIG, output="x.h5"), local)
    assert "Resuming" in caplog.text


def test_workers_with_other_code_or_none_are_refused(cluster, monkeypatch, caplog):
    def join_late(*_):
        if len(cluster.processes) == 1:
            cluster.start_worker(has_neurosc=False)

    with pytest.raises(neurosc.NeuroscError, match="has just joined runs other code"):
        neurosc.sweep(CONFIG, scheduler=cluster.address, progress=join_late)
    assert "has no workers yet" in caplog.text

    cluster.processes[-1].kill()
    with Client(cluster.address, set_as_default=False) as client:
        while client.nthreads():
            time.sleep(0.05)
    cluster.start_worker()
    cluster.wait_for_workers(1)
    monkeypatch.setattr(workers, "code_digest", lambda: "another version")
    with pytest.raises(neurosc.NeuroscError, match=r"at tcp://127.0.0.1:\d+ runs other code"):
        neurosc.sweep(CONFIG, scheduler=cluster.address)


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_that_does_not_answer(monkeypatch, listening):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(neurosc.NeuroscError, match=f"No Dask scheduler answers at {address}"):
            neurosc.sweep(CONFIG, output="x.h5", scheduler=address)
    assert not list(Path().iterdir())
