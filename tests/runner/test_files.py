"""Whatever happens to a run, no result is damaged and finished points are kept."""

import errno
import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import pytest
import yaml
from support import ROOT, assert_identical, bcm

import neurosc
from neurosc.results import hdf5

CONFIG = bcm(
    {"alpha": {"start": 0.1, "stop": 0.9, "num": 400}}, tau=1, t_end=5, traces=True, samples=200
)
OTHER = bcm(alpha=0.5, tau=1, t_end=1)
SWEEP = ("sweep", "-o", "x.h5", "--no-plot", "--workers=1")


@pytest.fixture(autouse=True)
def config_file(in_empty_folder):
    Path("config.yaml").write_text(yaml.dump(CONFIG))


@pytest.fixture
def process():
    """Starts `neurosc` in a process of its own, after some lines of Python."""
    started = []

    def start(*arguments, first="", **environment):
        script = f"{first}\nfrom neurosc.cli.commands import main\nmain()"
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", script, *arguments]
        started.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return started[-1]

    yield start
    for running in started:
        running.kill()
        running.wait()


def ending(process):
    said = process.communicate(timeout=120)[1]
    assert "Traceback" not in said
    return process.returncode, said


def files():
    return {path.name for path in Path().iterdir()} - {"config.yaml"}


def pieces():
    return sorted(Path().glob(".*.partial/*.npz"))


def assert_whole_and_tidy():
    assert_identical(neurosc.load("x.h5"), neurosc.sweep(CONFIG))
    assert files() == {"x.h5", "x.csv"}


def on_writing(action):
    return lambda stage, done, total: stage == "writing" and action()


def interrupt():
    raise KeyboardInterrupt


_SIGNAL_AFTER_A_PIECE = """
import os, time
from neurosc.runner import collector
save = collector.save_piece
collector.save_piece = lambda *piece: (save(*piece), os.kill(os.getpid(), %d), time.sleep(100))
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_the_same_command_goes_on_after_a_signal(process, command, number, status):
    ended, said = ending(process(*SWEEP, first=_SIGNAL_AFTER_A_PIECE % number))
    assert ended == status and ("run the same command again" in said) == (status == 130)
    assert "Resuming: running is finished for 32 of 400 points" in command(*SWEEP).stderr
    assert_whole_and_tidy()


def test_ctrl_c_stops_a_run_inside_compiled_code(process):
    axis = {"zip": {"measure": [False, True], "t_end": [1, 1e9], "lyapunov": [False, True]}}
    Path("config.yaml").write_text(yaml.dump(bcm({"x": axis}, alpha=1.5, tau=1)))
    endless = process(*SWEEP)
    while not pieces():  # the brief run's, saved once the endless one is under way
        assert endless.poll() is None
        time.sleep(0.05)
    endless.send_signal(signal.SIGINT)
    status, said = ending(endless)
    assert status == 130 and said.count("run the same command again") == 1
    assert len(pieces()) == 1


def test_kills_at_random_moments(tmp_path):
    kill_repeatedly = runpy.run_path(ROOT / "benchmarks/kills.py")["kill_repeatedly"]
    losses, compared = kill_repeatedly(tmp_path, 3, 20, "--no-plot")
    assert len(losses) == 3 and compared >= 1


@pytest.mark.parametrize("room", [200_000, 1_900_000], ids=["for a piece", "for the result"])
def test_a_full_disk_spares_the_earlier_result(process, command, room):
    earlier = neurosc.sweep(OTHER, output="x.h5").path.read_bytes(), Path("x.csv").read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    status, said = ending(process(*SWEEP, "--overwrite", first=limit))
    assert status == 1 and "Make room, then run the same command again" in said
    assert (Path("x.h5").read_bytes(), Path("x.csv").read_bytes()) == earlier
    resumed = command(*SWEEP, "--overwrite").stderr
    assert "Resuming" in resumed and ("400 of 400" in resumed) == (room > 200_000)
    assert_whole_and_tidy()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:999] + b"\xff?" + data[1001:]],
    ids=["empty", "cut short", "altered"],
)
def test_a_damaged_piece_is_computed_again(command, damage):
    with pytest.raises(KeyboardInterrupt):
        neurosc.sweep(CONFIG, output="x.h5", workers=1, progress=on_writing(interrupt))
    first = min(pieces(), key=lambda path: path.stat().st_size)
    first.write_bytes(damage(first.read_bytes()))
    said = command(*SWEEP).stderr
    assert "Resuming" in said and "400 of 400" not in said
    assert_whole_and_tidy()


def test_a_complete_result_is_reused_and_what_it_lacks_restored(command):
    command(*SWEEP)
    before, table = Path("x.h5").stat(), Path("x.csv").read_bytes()
    Path("x.csv").unlink()
    assert "reused" in command(*SWEEP).stderr
    assert os.path.samestat(before, Path("x.h5").stat()) and Path("x.csv").read_bytes() == table
    assert_whole_and_tidy()


def test_a_damaged_result_under_its_default_name_is_computed_again(command):
    command("sweep", "--no-plot")
    (path,) = Path("runs").glob("*.h5")
    path.write_bytes(path.read_bytes()[:5000])
    command("sweep", "--no-plot")
    assert_identical(neurosc.load(path), neurosc.sweep(CONFIG))


def test_a_notebook_that_holds_the_old_result_keeps_it(command):
    loaded = neurosc.simulate(OTHER, output="x.h5")
    with h5py.File("x.h5") as held:
        command(*SWEEP, "--overwrite")
        assert held["traces/t"][-1] == loaded.traces["t"][-1] == 1
    assert_whole_and_tidy()


@pytest.mark.skipif(sys.platform == "win32", reason="no flock")
def test_no_lock_is_needed(command):
    import fcntl

    command(*SWEEP)
    with Path("x.h5").open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        command("show", "x.h5")
        command(*SWEEP, "--overwrite", "--set=tau=2")
    assert neurosc.load("x.h5").summary["eta"][0] == 0.05


@pytest.mark.parametrize("output", ["config.yaml/x.h5", "x" * 300, "."])
def test_a_destination_that_cannot_be_is_refused_before_computing(output):
    with pytest.raises(neurosc.NeuroscError, match=r"Cannot write|cannot be the result"):
        neurosc.sweep(CONFIG, output=output, progress=lambda *_: pytest.fail("computing"))
    assert not files()


def test_a_read_only_folder_is_refused_before_computing(monkeypatch):
    def refuse(*_, **__):  # permissions do not bind root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(neurosc.NeuroscError, match=r"Cannot write x\.h5: Read-only"):
        neurosc.sweep(CONFIG, output="x.h5", progress=lambda *_: pytest.fail("computing"))


@pytest.mark.parametrize("name", ["x.h5", "x.csv", "x.png"])
def test_a_file_of_someone_else_is_not_replaced(command, name):
    Path(name).write_text("mine")
    said = command("sweep", "-o", "x.h5", status=2).stderr
    assert f"{name} belongs to something else" in said and "--overwrite" in said
    assert files() == {name} and Path(name).read_text() == "mine"


def test_nor_is_another_experiment_or_an_edited_table(command):
    other = neurosc.sweep(OTHER, output="x.h5")
    command(*SWEEP, status=2)
    with pytest.raises(neurosc.UsageError, match="belongs to something else"):
        neurosc.sweep(CONFIG).save("x.h5")
    assert_identical(neurosc.load("x.h5"), other)
    command(*SWEEP, "--overwrite")
    Path("x.csv").write_text("my notes")
    command(*SWEEP, status=2)
    assert Path("x.csv").read_text() == "my notes"


@pytest.fixture(scope="module")
def old_figure(tmp_path_factory):
    path = tmp_path_factory.mktemp("figure") / "old.png"
    neurosc.sweep(OTHER).plot(path)
    return path.read_bytes()


@pytest.mark.parametrize("way", ["command", "save", "reuse"])
def test_the_figure_of_a_replaced_result_goes_with_it(command, old_figure, way):
    neurosc.sweep(CONFIG if way == "reuse" else OTHER, output="x.h5")
    Path("x.png").write_bytes(old_figure)
    if way == "save":
        neurosc.sweep(CONFIG).save("x.h5", overwrite=True)
    else:
        assert "Removed x.png" in command(*SWEEP, "--overwrite").stderr
    assert_whole_and_tidy()


def test_every_other_picture_stays(command, old_figure):
    Path("x.png").write_bytes(old_figure)
    assert "x.png shows another result" in command(*SWEEP).stderr  # and there is no --overwrite
    neurosc.sweep(OTHER, output="x.h5", overwrite=True)  # whose own figure it is
    assert Path("x.png").read_bytes() == old_figure
    for mine in (old_figure.replace(b"neurosc result", b"a photograph !"), b"neurosc result 0"):
        Path("x.png").write_bytes(mine)
        command(*SWEEP, "--overwrite")
        assert Path("x.png").read_bytes() == mine


def test_nor_is_a_result_that_arrives_during_the_run(command):
    rival = on_writing(lambda: neurosc.sweep(OTHER, output="x.h5"))
    with pytest.raises(neurosc.UsageError, match="belongs to something else"):
        neurosc.sweep(CONFIG, output="x.h5", progress=rival)
    assert neurosc.load("x.h5").swept == ()
    assert "400 of 400" in command(*SWEEP, "--overwrite").stderr
    assert_whole_and_tidy()


def test_the_same_command_twice_at_once(process):
    assert [ending(twin)[0] for twin in (process(*SWEEP), process(*SWEEP))] == [0, 0]
    assert_whole_and_tidy()


@pytest.mark.parametrize("moment", ["running", "writing", "in the file"])
def test_a_twin_may_finish_first_at_any_moment(monkeypatch, moment):
    twins, write = [], hdf5.write

    def progress(stage, done, total):
        if stage == moment and (done or not total) and not twins:
            twins.append(stage)
            neurosc.sweep(CONFIG, output="x.h5")

    monkeypatch.setattr(hdf5, "write", lambda *a: (progress("in the file", 0, 0), write(*a)))
    assert_identical(neurosc.sweep(CONFIG, output="x.h5", progress=progress), neurosc.load("x.h5"))
    assert twins
    assert_whole_and_tidy()


def test_a_fresh_process_needs_no_cache_and_keeps_blas_to_one_thread(process):
    check = """
import threadpoolctl
from neurosc.runner import collector
save = collector.save_piece
def checked(*piece):
    pools = threadpoolctl.threadpool_info()
    assert all(pool["num_threads"] == 1 for pool in pools if pool["user_api"] == "blas")
    return save(*piece)
collector.save_piece = checked
"""
    nowhere = str(Path("config.yaml/home").absolute())  # not even root can write here
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NEUROSC_CACHE"), nowhere)
    status, said = ending(process(*SWEEP, first=check, **homeless))
    assert status == 0 and "every run compiles" in said
    assert_whole_and_tidy()
