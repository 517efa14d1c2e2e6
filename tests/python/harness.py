"""The real server on a free loopback port, and the real command-line client."""

import contextlib
import json
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import ksztau


def eventually(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it did not happen"
        time.sleep(0.01)
    return found


def contents(client, result, folder):
    if isinstance(result, ksztau.Dataset):
        maps = client.read_dataset(result)
        return maps.ksz_maps.tobytes(), maps.tau.tobytes()
    client.export_model(getattr(result, "model", result), folder / "model", overwrite=True)
    return (folder / "model").read_bytes(), getattr(result, "trials", None)


def put_on_path(folder, name, script):
    """It appears whole, since the server may run it at any moment."""
    (folder / "new").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "new").chmod(0o755)
    (folder / "new").rename(folder / name)


class Server:
    def __init__(self, folder, *options):
        self.data = Path(folder) / "data"
        self.file = self.data / "client.toml"
        self.log = Path(folder) / "server.log"
        self.command = ["ksztau-server", "--data", self.data, "--listen", "127.0.0.1:0", *options]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.file.unlink(missing_ok=True)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stderr=log)
        eventually(lambda: self.file.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.client = ksztau.connect(self.file)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def connection(self):
        return tomllib.loads(self.file.read_text())

    def workers(self, wanted=lambda folder: True):
        """Found by their folder, so also those that a dead server has left."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (process / "cmdline").read_bytes().split(b"\0")
                if words[0].endswith(b"ksztau-worker") and words[1].startswith(bytes(self.data)):
                    found += [int(process.name)] * wanted(Path(words[1].decode()))
        return found

    def words(self, *words):
        return ["ksztau", "--connection", self.file, *map(str, words)]

    def run(self, *words):
        return subprocess.run(self.words(*words), capture_output=True, text=True)

    def json(self, *words):
        outcome = self.run(*words, "--json")
        assert outcome.returncode == 0, outcome.stderr
        return json.loads(outcome.stdout)

    def refusal(self, *words):
        outcome = self.run(*words)
        assert (outcome.returncode, outcome.stdout) == (2, ""), outcome.stderr
        assert outcome.stderr.count("\n") == 1
        return outcome.stderr
