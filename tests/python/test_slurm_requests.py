"""What the server asks of Slurm, and makes of its answers. Scripts stand in for Slurm."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import ksztau
import pytest
from harness import Server, eventually, put_on_path

SBATCH = """
for word; do printf '%s\\n' "$word"; done >"$0.last"
mv "$0.last" "$0.$(find "${0%/*}" -name 'sbatch.[0-9]*' | wc -l)"
echo 'Welcome to the cluster'; echo '77;cluster'
"""
# Every element that has a folder waits, unless that folder has a file with another state.
SQUEUE = """
[ -z "$SQUEUE_STATES" ] || exit 0
cd "${0%/*}/../data/slurm"
for element in */[0-9]*; do
  state=PENDING
  [ ! -e "$element/state" ] || read -r state <"$element/state"
  [ -e "${element%/*}/cancelled" ] || echo "${element%/*}|${element#*/}|$state|Resources"
done
"""
SCANCEL = 'touch "${0%/*}/../data/slurm/${2#--name=}/cancelled"'


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    folder = tmp_path / "slurm"
    folder.mkdir()
    for name, script in {"sbatch": SBATCH, "squeue": SQUEUE, "scancel": SCANCEL}.items():
        put_on_path(folder, name, script)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("SQUEUE_STATES", "running")
    return folder


def serve(folder, *options):
    return Server(folder, "--slurm-poll-seconds", "0.1", *options)


def submission(slurm, number):
    eventually((slurm / f"sbatch.{number}").exists)
    return (slurm / f"sbatch.{number}").read_text().splitlines()


def end(words, state, elements=(0,)):
    for element in elements:
        folder = Path(words[-1]) / str(element)
        (folder / "next").write_text(state + "\n")
        (folder / "next").rename(folder / "state")


def test_the_config_reaches_sbatch_as_text(slurm, tmp_path):
    (tmp_path / "server.toml").write_text(
        "[slurm]\npartition = 'a b'\naccount = '$(x)'\ntime = 90\ngpus = 'a100:1'\n"
        "memory_gib = 6\nworker = 'wrapper'\noptions = ['--qos=long', '--constraint=x&y']\n"
    )
    with serve(tmp_path, "--config", tmp_path / "server.toml", "--memory-gib", "1") as server:
        job = server.client.simulate("maps", preset="full", count=2, executor="slurm")
        words = submission(slurm, 0)
        assert {
            "--partition=a b", "--account=$(x)", "--time=90", "--gres=gpu:a100:1", "--mem=6144M",
            "--qos=long", "--constraint=x&y", "--array=0-0", str(tmp_path / "wrapper"),
        } <= set(words)  # fmt: skip
        assert json.loads(Path(words[-1], "0/assignment.json").read_text())["device"] == "cuda:0"
        eventually(lambda: "its job 77" in job.logs())
        eventually(lambda: job.status().progress.activity == "waiting in Slurm's queue (Resources)")
        assert job.status().state == "queued"
        with pytest.raises(ksztau.Error, match=r"a Slurm task has 6\.0 GiB"):
            server.client.estimate(grid=1500, executor="slurm")
        # A job that waits in Slurm holds up no other.
        assert server.client.simulate("here", grid=32, count=2).wait(60).count == 2


def test_more_tasks_than_an_array_holds(slurm, tmp_path):
    with serve(tmp_path) as server:
        # Every task claims this one map as its own.
        server.client.simulate("one", grid=128, count=1).wait()
        (shard,) = server.data.glob("datasets/1/shard-*")
        job = server.client.simulate("maps", grid=(16384, 128, 128), count=1003, executor="slurm")
        for turn, elements in enumerate([1000, 3]):
            words = submission(slurm, turn)
            assert f"--array=0-{elements - 1}" in words
            assert not (slurm / f"sbatch.{turn + 1}").exists()
            for element in Path(words[-1]).glob("[0-9]*"):
                (element / "output").hardlink_to(shard)
                (element / "reports.jsonl").write_text('{"done":true}\n')
        assert job.wait(120).shards == 1003


def test_a_time_limit_fails_only_a_task_that_gets_no_further(slurm, tmp_path):
    with serve(tmp_path) as server:
        server.client.simulate("maps", grid=32, count=60).wait()
        job = server.client.train("model", "maps", recipe="spectrum", executor="slurm")
        for turn in range(7):
            words = submission(slurm, turn)
            if turn < 4:
                checkpoint = server.data / f"models/{job.id}/checkpoint-0.safetensors"
                checkpoint.parent.mkdir(parents=True, exist_ok=True)
                checkpoint.touch()
            end(words, "TIMEOUT")
        with pytest.raises(ksztau.JobFailed, match=r"3 times.*TIMEOUT \(see --slurm-time\)"):
            job.wait(60)


def test_an_output_counts_whatever_slurm_says_and_a_torn_report_does_no_harm(slurm, tmp_path):
    with serve(tmp_path) as server:
        job = server.client.simulate("maps", grid=32, count=2, executor="slurm")
        words = submission(slurm, 0)
        server.stop()
        Path(words[-1], "0/reports.jsonl").write_text('{"items_do')
        for _requeued in range(2):
            subprocess.run(["sh", *words[-3:]], env={"SLURM_ARRAY_TASK_ID": "0"}, check=True)
        end(words, "NODE_FAIL")
        server.start()
        assert server.client.job(job.id).wait(60).count == 2
        assert not (slurm / "sbatch.1").exists()


def test_a_folder_that_the_nodes_lack_is_named(slurm, tmp_path):
    with serve(tmp_path) as server:
        job = server.client.simulate("maps", grid=32, count=2, executor="slurm")
        for turn in range(3):
            end(submission(slurm, turn), "FAILED")
        with pytest.raises(ksztau.JobFailed, match="do the nodes see the data folder"):
            job.wait(60)


def test_one_bad_node_does_not_fail_a_job_but_a_bad_request_does(slurm, tmp_path):
    with serve(tmp_path) as server:
        job = server.client.simulate("maps", grid=32, count=2, executor="slurm")
        for turn, report in enumerate(
            [{"error": "Stale file handle"}, {"error": "no good", "error_is_certain": True}]
        ):
            reports = Path(submission(slurm, turn)[-1], "0/reports.jsonl")
            reports.write_text(json.dumps(report) + "\n")
        with pytest.raises(ksztau.JobFailed, match="failed: no good"):
            job.wait(60)


def test_an_squeue_that_lags_behind_sbatch_repeats_nothing(slurm, tmp_path):
    put_on_path(
        slurm, "squeue", 'echo >>"$0.calls"; [ $(wc -l <"$0.calls") -gt 2 ] || exit 0' + SQUEUE
    )
    with Server(tmp_path, "--slurm-poll-seconds", "1") as server:
        job = server.client.simulate("maps", grid=32, count=2, executor="slurm")
        eventually(lambda: "waiting in Slurm" in (job.status().progress.activity or ""))
        assert not (slurm / "sbatch.1").exists()


def test_a_limit_on_submissions_does_not_fail_a_job_that_has_tasks_in_the_queue(slurm, tmp_path):
    with serve(tmp_path, "--slurm-options=--mem-per-cpu=2G") as server:
        job = server.client.simulate("maps", preset="standard", count=32, executor="slurm")
        words = submission(slurm, 0)
        assert [word for word in words if word.startswith("--mem")] == ["--mem-per-cpu=2G"]
        put_on_path(slurm, "sbatch", "echo QOSMaxSubmitJobPerUserLimit >&2; exit 1")
        put_on_path(slurm, "squeue", SQUEUE.replace("*/[0-9]*", Path(words[-1]).name + "/[0-9]*"))
        end(words, "PREEMPTED")
        eventually(lambda: job.logs().count("QOSMaxSubmit") > 4)
        put_on_path(slurm, "sbatch", SBATCH)
        assert "--array=0-0" in submission(slurm, 1)


def test_without_slurm_the_job_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(shutil.which("ksztau")).parent))
    with Server(tmp_path) as server:
        assert "no sbatch" in server.refusal("simulate", "maps", "--executor", "slurm")
        assert "local" in server.refusal("simulate", "maps", "--executor", "pbs")
