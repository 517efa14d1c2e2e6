"""Gets maps from the running server that the ksztau on PATH connects to."""

import json
import subprocess
import tempfile
from pathlib import Path

import h5py


def ksztau(*words):
    command = ["ksztau", "--json", *map(str, words)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def simulated(name, **options):
    """The arrays of a dataset, and its field_deg. It is made if the server does not have it."""
    if all(dataset["name"] != name for dataset in ksztau("dataset", "list")["datasets"]):
        ksztau("simulate", name, *(f"--{key}={value}" for key, value in options.items()))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "maps.h5"
        ksztau("dataset", "export", name, path)
        with h5py.File(path) as file:
            arrays = {key: file[key][:] for key in file}
            return arrays, file["ksz_maps"].attrs["field_deg"]
