"""Times a real server's own overhead: alone, beside jobs, with a long history and under load.

Usage: service.py [overhead] [busy] [history] [load]    by default all
"""

import contextlib
import os
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ksztau
import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "python"))
from harness import Server, eventually

LOAD_SECONDS = int(os.environ.get("LOAD_SECONDS", 600))
SKY = {"units": "dT/T", "field_deg": 16.29}


def median_ms(work, times=200):
    spent = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        spent.append(time.perf_counter() - start)
    return 1e3 * statistics.median(spent)


def mib(process, key):
    found = re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def standard_maps(server):
    """With the model "hybrid" for them. Its accuracy does not matter."""
    client = server.client
    if not client.models():
        client.simulate("maps", count=60, seed=1).wait(progress=False)
        client.train("hybrid", "maps", settings={"epochs": 1}).wait(progress=False)
    return client.read_dataset("maps").ksz_maps


def overhead(server):
    """A map whose last pixel is NaN goes all the way to the model's queue, and no further."""
    one = standard_maps(server)[0]
    spoilt = one.copy()
    spoilt[-1, -1] = np.nan

    def refused():
        with contextlib.suppress(ksztau.InvalidInput):
            server.client.predict(spoilt, **SKY)

    def server_ms():
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
        return 1e3 * (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    whole = median_ms(lambda: server.client.predict(one, **SKY))
    calls, before = 2000, server_ms()
    bare = median_ms(refused, calls)
    print(
        f"a 256² map: {whole:.1f} ms; without the model {bare:.2f} ms, for which the server's "
        f"threads work {(server_ms() - before) / calls:.2f} ms"
    )


def busy(server):
    one = standard_maps(server)[0]

    def predict():
        time.sleep(0.01)
        return median_ms(lambda: server.client.predict(one, **SKY), 1)

    idle = statistics.median(predict() for _ in range(200))
    for name, submit in {
        "simulate": lambda: server.client.simulate("filler", count=10_000),
        "train": lambda: server.client.train("filler", "maps", settings={"epochs": 10_000}),
    }.items():
        job = submit()
        eventually(lambda job=job: job.status().progress.done > 0)
        loaded = statistics.median(predict() for _ in range(200))
        job.cancel()
        print(f"a prediction: {idle:.1f} ms idle, {loaded:.1f} ms beside {name}")


def history(server):
    """The past jobs are copies of a real one, made in the database."""
    job = server.client.simulate("past", grid=32, count=1)
    job.wait()
    server.stop()
    with contextlib.closing(sqlite3.connect(server.data / "ksztau.db")) as database, database:
        copy = "INSERT INTO jobs (state, record) SELECT state, record FROM jobs WHERE id = ?"
        database.executemany(copy, [(job.id,)] * 10_000)
    server.start()
    names = (f"new-{i}" for i in range(100))
    for name, work in {
        "ksztau status": lambda: server.json("status"),
        "ksztau job list": lambda: server.json("job", "list"),
        "jobs()": lambda: server.client.jobs(),
        "ksztau simulate --detach": lambda: server.json(
            "simulate", next(names), "--grid", 32, "--count", 1, "--detach"
        ),
        "simulate()": lambda: server.client.simulate(next(names), grid=32, count=1),
    }.items():
        print(f"{name}, with 10,000 past jobs: {median_ms(work, 21):.0f} ms")


def load(server):
    maps = standard_maps(server)
    expected = server.client.predict(maps, **SKY).tau
    end = time.monotonic() + LOAD_SECONDS

    def ask(index):
        client, answers = ksztau.connect(server.file), 0
        while time.monotonic() < end:
            assert abs(client.predict(maps[index], **SKY).tau - expected[index]) < 1e-6
            answers += 1
        return answers

    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(ask, range(32))
        memory = [
            time.sleep(LOAD_SECONDS / 10) or round(mib(server.process, "VmRSS")) for _ in range(10)
        ]
        print(f"32 clients, {LOAD_SECONDS} s: {sum(answers)} right answers, no error; MiB {memory}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as running:
        for part in (overhead, busy, load, history):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(running)
