"""The threads of one machine."""

import builtins
import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import bcm

import neurosc
from neurosc.runner import workers

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="Linux only")


@pytest.mark.parametrize(
    ("affinity", "quota", "slurm", "expected"),
    [(8, "max", "", 8), (8, "250000", "", 3), (8, "max", "2", 2), (4, "max", "64", 4)],
    ids=["affinity", "quota", "SLURM", "SLURM beyond affinity"],
)
def test_there_is_one_thread_for_each_cpu_granted(monkeypatch, affinity, quota, slurm, expected):
    limit, exists, real_open, sizes = "/sys/fs/cgroup/cpu.max", os.path.exists, open, []

    def open_in_container(file, *rest, **options):
        if file == limit:
            return io.StringIO(f"{quota} 100000")
        return real_open(file, *rest, **options)

    def counted(size):
        sizes.append(size)
        return ThreadPoolExecutor(size)

    monkeypatch.setattr(builtins, "open", open_in_container)
    monkeypatch.setattr(os.path, "exists", lambda path: path == limit or exists(path))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(affinity)))
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    monkeypatch.setattr(workers, "ThreadPoolExecutor", counted)
    neurosc.sweep(bcm(alpha=0.5, tau=1, t_end=1))
    assert sizes == [expected]
