"""Kills at seeded moments. KSZTAU_KILLS sets how many; from 50 on, a simulation has two tasks."""

import contextlib
import itertools
import os
import random
import re
import signal
import subprocess
import time

import h5py
import numpy as np
from harness import Server, contents, eventually

KILLS = int(os.environ.get("KSZTAU_KILLS", 8))
KILLS_A_STEP = 2  # A third would fail a job, as it should.
SIMULATION = {"grid": 64, "count": 1100} if KILLS >= 50 else {"grid": 32, "count": 300}
SETTINGS = {"epochs": 4 if KILLS >= 50 else 12}
STEPS = {
    "simulate": lambda client, name: client.simulate(name, seed=1, **SIMULATION),
    "train": lambda client, name: client.train(name, "simulate-0", settings=SETTINGS),
    "sweep": lambda client, name: client.sweep(
        name, "simulate-0", recipe="spectrum", trials=3, prune_after=5, settings={"epochs": 20}
    ),
}


class Killer:
    def __init__(self, server):
        self.server = server
        self.random = random.Random(1)
        self.kills = 0

    def kill_server(self):
        self.server.stop(signal.SIGKILL)
        eventually(lambda: not self.server.workers())
        self.server.start()
        self.kills += 1

    def disturb(self, job, seconds):
        for _ in range(KILLS_A_STEP):
            time.sleep(self.random.uniform(0, seconds * 0.8))
            workers = self.server.workers()
            if self.server.client.job(job.id).status().state == "succeeded":
                break
            if workers and self.random.random() < 0.5:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.random.choice(workers), signal.SIGKILL)
                    self.kills += 1
            else:
                self.kill_server()
        return self.server.client.job(job.id).wait()

    def upload(self, name, file, seconds):
        """As a user would: again, until it is there."""
        for _ in range(KILLS_A_STEP):
            words = self.server.words("dataset", "import", name, file)
            sender = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            time.sleep(self.random.uniform(0, seconds))
            if sender.poll() is None:
                self.kill_server()
            acknowledged = sender.wait(60) == 0
            if acknowledged or name in [one.name for one in self.server.client.datasets()]:
                break
        else:
            self.server.json("dataset", "import", name, file)
        return self.server.client.dataset(name)


def test_kills_change_no_result_and_leave_nothing(tmp_path):
    upload = tmp_path / "upload.h5"
    with h5py.File(upload, "w") as file:
        file["ksz_maps"] = np.random.default_rng(1).standard_normal((160, 256, 256), np.float32)
        file["ksz_maps"].attrs.update(units="dT/T", field_deg=10.0)
        file["tau_values"] = np.full(160, 0.05)

    with Server(tmp_path) as server:
        expected, seconds = {}, {}
        for step in [*STEPS, "upload"]:
            start = time.monotonic()
            if step == "upload":
                result = server.client.dataset(
                    server.json("dataset", "import", "upload-0", upload)["name"]
                )
            else:
                result = STEPS[step](server.client, f"{step}-0").wait()
            seconds[step] = time.monotonic() - start
            expected[step] = contents(server.client, result, tmp_path)

        killer = Killer(server)
        for number in itertools.count(1):
            for step in expected:
                name = f"{step}-{number}"
                if step == "upload":
                    result = killer.upload(name, upload, seconds[step])
                else:
                    result = killer.disturb(STEPS[step](server.client, name), seconds[step])
                same = contents(server.client, result, tmp_path) == expected[step]
                assert same, name
            if killer.kills >= KILLS:
                break

        assert {job.state for job in server.client.jobs(1000)} == {"succeeded"}
        assert server.workers() == []
        assert list((server.data / "attempts").iterdir()) == []
        for kind, records in [
            ("datasets", server.client.datasets()),
            ("models", server.client.models()),
        ]:
            assert {int(path.name) for path in (server.data / kind).iterdir()} == {
                one.job_id for one in records
            }
            names = {re.sub(r"\d+", "N", path.name) for path in server.data.glob(f"{kind}/*/*")}
            assert names <= {
                "manifest.json",
                "shard-N.safetensors",
                "model.safetensors",
                "trial-of-task-N.json",
            }
