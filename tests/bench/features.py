"""Times each feature through both clients, on a small input and on one ten times as large."""

import argparse
import contextlib
import functools
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import ksztau
import numpy as np
import yardsticks
from yardsticks import noise, seconds

sys.path.append(str(Path(__file__).parent.parent / "python"))
from harness import Server

# None is a preset's or a power of two.
GRID, SIDE, LARGE_SIDE = 100, 200, 600
SKY = {"units": "uK", "field_deg": 16.29}
SKY_FLAGS = ["--units", "uK", "--field-deg", 16.29]
# Few epochs and views, and no download. Neither changes the cost of one step.
BRIEFLY = {"epochs": 2, "views": 1, "pretrained": "false", "test_fraction": 0.45}
RECIPES = {
    "ridge": {},
    "spectrum": {},
    "hybrid": {"epochs": 3},
    "paper-posthoc": BRIEFLY,
    "paper-online": BRIEFLY | {"burn_in": 1},
}


@dataclass
class Case:
    """One feature at one size. Each client's function does it once."""

    cli: Callable
    python: Callable
    yardstick: Callable
    before: Callable = lambda: None


class Bench:
    def __init__(self, server):
        self.server = server
        self.folder = server.data.parent
        self.names = (f"new-{i}" for i in range(10**6))
        # Each is made once.
        self.file = functools.cache(self._file)
        self.dataset = functools.cache(self._dataset)
        self.model = functools.cache(self._model)

    @property
    def client(self):
        return self.server.client

    def name(self):
        return next(self.names)

    def _file(self, count, side):
        """Noise whose amplitude tells τ, as far as a real map's does."""
        tau = np.linspace(0.045, 0.065, count)
        path = self.folder / f"{count}-{side}.h5"
        with h5py.File(path, "w") as file:
            gains = (tau + 0.002 * noise(count)).astype(np.float32)[:, None, None]
            file["ksz_maps"], file["tau_values"] = noise(count, side, side) * gains * 50, tau
        return path

    def arrays(self, count, side):
        with h5py.File(self.file(count, side)) as file:
            return file["ksz_maps"][:], file["tau_values"][:]

    def _dataset(self, count, side):
        return self.client.import_dataset(self.name(), *self.arrays(count, side), **SKY).name

    def _model(self, recipe, count, side=SIDE):
        options = {"recipe": recipe, "settings": RECIPES[recipe]}
        return wait(self.client.train(self.name(), self.dataset(count, side), **options))

    def restart(self):
        self.server.stop()
        self.server.start()


def wait(job):
    return job.wait(progress=False)


def flags(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


def simulate(b, count):
    return Case(
        lambda: b.server.json("simulate", b.name(), "--grid", GRID, "--count", count),
        lambda: wait(b.client.simulate(b.name(), grid=GRID, count=count)),
        lambda: count * yardsticks.transforms(GRID),
    )


def observe(b, count):
    """The maps are made when they are read."""
    maps = b.dataset(count, LARGE_SIDE)

    def cli():
        b.server.json("observe", name := b.name(), "--dataset", maps, "--experiment", "so")
        b.server.json("dataset", "export", name, b.folder / "out.h5", "--force")

    return Case(
        cli,
        lambda: all(b.client.iter_dataset(wait(b.client.observe(b.name(), maps, experiment="so")))),
        lambda: count * yardsticks.telescope(LARGE_SIDE),
    )


def import_(b, count):
    file, (maps, tau) = b.file(count, LARGE_SIDE), b.arrays(count, LARGE_SIDE)
    return Case(
        lambda: b.server.json("dataset", "import", b.name(), file, *SKY_FLAGS),
        lambda: b.client.import_dataset(b.name(), maps, tau, **SKY),
        lambda: yardsticks.disk(b.folder, maps.nbytes),
    )


def export(b, count):
    maps, file = b.dataset(count, LARGE_SIDE), b.folder / "out.h5"
    return Case(
        lambda: b.server.json("dataset", "export", maps, file),
        lambda: b.client.read_dataset(maps),
        lambda: yardsticks.disk(b.folder, 4 * count * LARGE_SIDE**2),
        before=lambda: file.unlink(missing_ok=True),
    )


def training_floor(model):
    settings = model.training["settings"]
    seen = model.training_maps + model.validation_maps
    if not settings["depths"]:
        return seen * yardsticks.band_powers(model.side)
    blocks = yardsticks.swin(settings, model.side)
    frozen = 0 if settings["unfrozen"] == "all" else len(blocks) - int(settings["unfrozen"])
    # A step is three passes, and a validation map one. The error bar takes every averaged view.
    passes = int(settings["epochs"]) * (3 * model.training_maps + model.validation_maps)
    passes += seen * int(settings["averaged_views"])
    return seen * sum(blocks[:frozen]) + passes * sum(blocks[frozen:])


def train(recipe, b, count):
    maps, name, settings = b.dataset(count, SIDE), b.name(), RECIPES[recipe]
    words = ["--dataset", maps, "--recipe", recipe, *flags(settings)]
    return Case(
        lambda: b.server.json("train", name, *words),
        lambda: wait(b.client.train(name, maps, recipe=recipe, settings=settings)),
        lambda: training_floor(b.client.model(name)),
    )


def train_observed(b, count):
    maps = wait(b.client.observe(b.name(), b.dataset(count, LARGE_SIDE), experiment="so")).name
    words = ["--dataset", maps, "--recipe", "ridge", "--set", "test_fraction=0"]
    return Case(
        lambda: b.server.json("train", b.name(), *words),
        lambda: wait(b.client.train(b.name(), maps, recipe="ridge", settings={"test_fraction": 0})),
        lambda: count * (yardsticks.telescope(LARGE_SIDE) + yardsticks.band_powers(LARGE_SIDE)),
    )


def sweep(b, count):
    """Its trials could share one pass over the maps."""
    maps, name = b.dataset(count, SIDE), b.name()
    return Case(
        lambda: b.server.json("sweep", name, "--dataset", maps, "--recipe=spectrum", "--trials=4"),
        lambda: wait(b.client.sweep(name, maps, recipe="spectrum", trials=4)),
        lambda: training_floor(b.client.model(name)),
    )


def prediction_floor(model):
    settings = model.training["settings"]
    if not settings["depths"]:
        return yardsticks.band_powers(model.side)
    return int(settings["averaged_views"]) * sum(yardsticks.swin(settings, model.side))


def evaluate(b, count):
    model, maps = b.model("hybrid", 150), b.dataset(count, SIDE)
    return Case(
        lambda: b.server.json("evaluate", model.name, "--dataset", maps),
        lambda: wait(b.client.evaluate(model, maps)),
        lambda: count * prediction_floor(model),
    )


def predict(recipe, side, b, count):
    model, (maps, _) = b.model(recipe, 150 if side == SIDE else 30, side), b.arrays(count, side)
    words = [b.file(count, side), "--model", model.name, "--force", *SKY_FLAGS]
    return Case(
        lambda: b.server.json("predict", *words),
        lambda: b.client.predict(maps, model=model, force=True, **SKY),
        lambda: count * prediction_floor(model),
        before=lambda: b.client.predict(maps[0], model=model, force=True, **SKY),
    )


def load(b, count):
    """The first prediction after a start, by a model that has learnt from so many maps."""
    model, one = b.model("spectrum", count), b.arrays(count, SIDE)[0][count // 2]
    np.save(b.folder / "one.npy", one)
    words = [b.folder / "one.npy", "--model", model.name, "--force", *SKY_FLAGS]
    return Case(
        lambda: b.server.json("predict", *words),
        lambda: b.client.predict(one, model=model, force=True, **SKY),
        # The posterior's factor, at half the rate of fp32.
        lambda: model.training_maps**3 / 3 / (yardsticks.peak_flops() / 2),
        before=b.restart,
    )


def start(b, count):
    """Until a first answer, with so many past jobs. The floor is loading the program."""
    job = b.client.simulate(b.name(), grid=32, count=1)
    wait(job)
    b.server.stop()
    with contextlib.closing(sqlite3.connect(b.server.data / "ksztau.db")) as database, database:
        [(jobs,)] = database.execute("SELECT count(*) FROM jobs")
        copy = "INSERT INTO jobs (state, record) SELECT state, record FROM jobs WHERE id = ?"
        database.executemany(copy, [(job.id,)] * (count - jobs))
    return Case(
        lambda: (b.server.start(), b.server.json("status")),
        b.server.start,
        lambda: yardsticks.best_seconds(
            lambda: subprocess.run(["ksztau-server", "--version"], capture_output=True, check=True)
        ),
        before=b.server.stop,
    )


# Each has its small size, what that counts, and the name of its yardstick.
FEATURES = {
    "simulate": (simulate, 30, f"{GRID}³ boxes", "SciPy"),
    "observe": (observe, 30, f"{LARGE_SIDE}² maps", "SciPy"),
    "import": (import_, 30, f"{LARGE_SIDE}² maps", "disk"),
    "export": (export, 30, f"{LARGE_SIDE}² maps", "disk"),
    **{
        f"train-{recipe}": (
            functools.partial(train, recipe),
            60 if "paper" in recipe else 150,
            f"{SIDE}² maps",
            "peak" if "epochs" in settings else "SciPy",
        )
        for recipe, settings in RECIPES.items()
    },
    "train-observed": (train_observed, 30, f"{LARGE_SIDE}² maps", "SciPy"),
    "sweep": (sweep, 150, f"{SIDE}² maps", "SciPy"),
    "evaluate": (evaluate, 70, f"{SIDE}² maps", "peak"),
    "predict-hybrid": (functools.partial(predict, "hybrid", SIDE), 70, f"{SIDE}² maps", "peak"),
    "predict-ridge": (
        functools.partial(predict, "ridge", LARGE_SIDE),
        30,
        f"{LARGE_SIDE}² maps",
        "SciPy",
    ),
    "load": (load, 150, "maps", "peak"),
    "start": (start, 1000, "jobs", "loading"),
}


def private_mib(server):
    """With its workers, and without the files that they map."""
    total = 0
    for pid in server.process.pid, *server.workers():
        # It may have ended.
        with contextlib.suppress(OSError, TypeError):
            total += int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return total / 1024


def measure(case, work, server):
    """The seconds, and the server's peak memory with its workers'."""
    case.before()
    done, samples = threading.Event(), []

    def watch():
        while not done.wait(0.2):
            samples.append(private_mib(server))

    threading.Thread(target=watch).start()
    try:
        return seconds(work), max([private_mib(server), *samples])
    finally:
        done.set()


def row(bench, name):
    make, small, unit, yardstick = FEATURES[name]
    cli, python, memory = [], [], []
    for count in small, 10 * small:
        bench.restart()
        case = make(bench, count)
        spent, mib = measure(case, case.cli, bench.server)
        cli.append(spent)
        memory.append(mib)
        python.append(measure(case, case.python, bench.server)[0])
    floor = case.yardstick()
    return [
        name,
        f"{small}, {10 * small} {unit}",
        *(f"{first:.2f}, {second:.2f}" for first, second in (cli, python)),
        f"{floor:.3f} ({yardstick})",
        f"{cli[1] / floor:.1f}",
        f"{memory[0]:.0f}, {memory[1]:.0f}",
    ]


def main():
    parser = argparse.ArgumentParser("deploy/bench.sh", description=__doc__)
    parser.add_argument("features", nargs="*", help=f"by default all: {', '.join(FEATURES)}")
    names = parser.parse_args().features or FEATURES
    if unknown := set(names) - set(FEATURES):
        parser.error(f"there is no feature {unknown.pop()}")
    warnings.simplefilter("ignore", ksztau.MapWarning)
    print(f"{yardsticks.CORES} cores, with a peak of {yardsticks.peak_flops() / 1e9:.0f} GFLOP/s\n")
    print("| feature | sizes | command, s | Python, s | yardstick, s | times that | server, MiB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        bench = Bench(server)
        for name in names:
            print("|", " | ".join(row(bench, name)), "|", flush=True)


if __name__ == "__main__":
    main()
