"""Jobs under a real Slurm, against the same jobs on the server's own machine."""

import os
import re
import shutil
import signal
import tempfile

import ksztau
import pytest
from cluster import MAX_ARRAY_SIZE, Cluster
from harness import Server, contents, eventually, put_on_path

SETTINGS = f"""
cores = 2
[slurm]
partition = "work"
account = "cosmology"
time = "0:30:00"
cores = 2
max_tasks = {MAX_ARRAY_SIZE}
poll_seconds = 0.3
worker = "worker"
"""
WORKER = 'while [ -e "$0.waits" ]; do sleep 0.1; done; exec ksztau-worker "$@"'


def simulate(client, name, **options):
    """Two tasks of some seconds each."""
    return client.simulate(name, grid=64, count=1030, seed=1, **options)


def sweep(client, name, **options):
    """More trials than one array holds."""
    options |= {"trials": MAX_ARRAY_SIZE + 2, "prune_after": 20, "settings": {"epochs": 60}}
    return client.sweep(name, "local", recipe="spectrum", **options)


def small(client, name):
    return client.simulate(name, grid=32, count=4, seed=1, executor="slurm")


@pytest.fixture(scope="module")
def cluster():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as running:
        yield running


@pytest.fixture(scope="module")
def wrappers(tmp_path_factory):
    return tmp_path_factory.mktemp("wrappers")


@pytest.fixture(scope="module")
def shared(cluster, wrappers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm") / "it's 100%a $(false)"
    folder.mkdir()
    (folder / "server.toml").write_text(SETTINGS)
    put_on_path(folder, "worker", WORKER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(cluster.file))
        patch.setenv("PATH", f"{wrappers}:{os.environ['PATH']}")
        with Server(folder, "--config", folder / "server.toml") as running:
            yield running


@pytest.fixture
def server(shared, cluster, wrappers):
    yield shared
    for wrapper in wrappers.iterdir():
        wrapper.unlink()
    eventually(lambda: not cluster.queue() and not list(shared.data.glob("slurm/*")))


@pytest.fixture(scope="module")
def local(shared, tmp_path_factory):
    """Whether a job's result has the bits that the local executor gives."""
    folder = tmp_path_factory.mktemp("models")
    expected = [
        contents(shared.client, step(shared.client, "local").wait(), folder)
        for step in (simulate, sweep)
    ]

    def same(job):
        result = shared.client.job(job.id).wait(600)
        return contents(shared.client, result, folder) == expected[isinstance(result, ksztau.Sweep)]

    return same


def starts(job):
    return len(re.findall("starts on", job.logs()))


def await_starts(job, count):
    eventually(lambda: starts(job) >= count)


def test_results_are_the_local_executors(server, cluster, local):
    job = simulate(server.client, "plain", executor="slurm")
    assert job.status().executor == "slurm"
    await_starts(job, 2)
    assert cluster.queue(fields="%P,%a,%l,%C") == 2 * ["work,cosmology,30:00,1"]
    assert local(job)
    assert local(sweep(server.client, "plain", executor="slurm"))
    assert server.json("evaluate", "plain", "--executor", "slurm")["rmse"] == pytest.approx(
        server.json("evaluate", "local")["rmse"]
    )


def test_a_killed_task_and_a_requeued_one_change_nothing(server, cluster, local):
    job = simulate(server.client, "killed", executor="slurm")
    await_starts(job, 2)
    (second,) = server.workers(lambda folder: folder.name == "1")
    os.kill(second, signal.SIGKILL)
    cluster.run("scontrol", "requeue", min(cluster.queue()))
    assert local(job)
    assert starts(job) == 4
    assert job.logs().count("trying again") == 1

    job = sweep(server.client, "killed", executor="slurm")
    for count in 1, 5:
        await_starts(job, count)
        for element in cluster.queue("--states=running"):
            cluster.run("scontrol", "requeue", element, check=False)
        cluster.run("scancel", "--signal=KILL", "--batch", "--state=running", check=False)
    assert local(job)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_tasks_outlast_the_server(server, cluster, local, how):
    job = simulate(server.client, f"restart-{how.name}", executor="slurm")
    await_starts(job, 2)
    workers = server.workers()
    server.stop(how)
    assert server.workers() == workers
    if how == signal.SIGKILL:
        eventually(lambda: not cluster.queue(), 300)
    server.start()
    assert local(job)
    assert server.client.job(job.id).logs().count("Slurm has") == 1

    job = sweep(server.client, f"restart-{how.name}", executor="slurm")
    for count in 1, 6:
        await_starts(server.client.job(job.id), count)
        server.stop(how)
        server.start()
    assert local(job)


def test_pre_emption_is_no_crash(server, cluster, local):
    gate = server.data.with_name("worker.waits")
    gate.touch()
    job = simulate(server.client, "pre-empted", executor="slurm")
    urgent = ["--partition=urgent", "--cpus-per-task=2", "--mem=1", "--output=/dev/null"]
    for lost in 2, 4, 6:
        eventually(lambda: len(cluster.queue("--partition=work", "--states=running")) == 2)
        cluster.run("sbatch", *urgent, "--wrap=true")
        eventually(lambda lost=lost: job.logs().count("PREEMPTED") == lost)
    gate.unlink()
    assert local(job)


def test_cancel_empties_the_queue_and_leaves_no_files(server, cluster, local):
    job = server.client.sweep(
        "cancelled",
        "local",
        trials=8,
        recipe="spectrum",
        executor="slurm",
        settings={"epochs": 100_000, "patience": 100_000},
    )
    eventually(lambda: list(server.data.glob(f"models/{job.id}/checkpoint-*")))
    job.cancel()
    eventually(lambda: not cluster.queue() and not server.workers())
    eventually(lambda: not (server.data / f"models/{job.id}").exists())


def test_a_failing_squeue_neither_stops_nor_repeats_a_task(server, wrappers, local):
    put_on_path(wrappers, "squeue", "echo 'Socket timed out' >&2; exit 1")
    job = simulate(server.client, "blind", executor="slurm")
    eventually(lambda: "Socket timed out" in (job.status().progress.activity or ""))
    assert local(job)
    assert starts(job) == 2


def test_an_sbatch_that_fails_after_submitting_is_not_repeated(server, wrappers):
    put_on_path(wrappers, "sbatch", f'echo >>"$0.calls"; {shutil.which("sbatch")} "$@"; exit 1')
    assert small(server.client, "timed-out").wait(120).count == 4
    assert (wrappers / "sbatch.calls").read_text() == "\n"


def test_a_job_waits_for_a_controller_that_is_down(server, cluster):
    cluster.stop("slurmctld")
    try:
        job = small(server.client, "patient")
        eventually(lambda: "does not answer" in (job.status().progress.activity or ""), 120)
        assert job.status().state == "queued"
    finally:
        cluster.start("slurmctld", "-D")
    assert job.wait(120).count == 4


def test_a_refusal_fails_the_job_in_slurms_words(server, cluster):
    cluster.run("scontrol", "update", "PartitionName=work", "State=INACTIVE")
    try:
        job = small(server.client, "refused")
        with pytest.raises(ksztau.JobFailed, match="sbatch said .*partition"):
            job.wait(120)
    finally:
        cluster.run("scontrol", "update", "PartitionName=work", "State=UP")
    assert job.retry().wait(120).count == 4
