"""The model that comes with the server."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from harness import Server
from ksztau import plot

MODELS = Path(__file__).parents[2] / "models"
EXAMPLE = MODELS / "example.fits"
# A new file needs a new version, in server/shared/builtin_model.cc.
SHA256_OF_VERSION = {3: "374666918831fb21cbaad02a95ce73479b7a95c2e3e0b9e3396c042ea5b59d8c"}


def test_a_new_server_predicts_without_training(tmp_path):
    with Server(tmp_path) as new:
        found = new.json("predict", EXAMPLE)
        assert new.json("model", "list") == {"models": []}
    assert (found["model"], found["geometry"], found["model_leaks"]) == ("builtin", "sky", False)
    [prediction] = found["predictions"]
    assert prediction["in_distribution"]
    assert prediction["sigma"] < 0.004
    assert abs(prediction["tau"] - fits.getval(EXAMPLE, "TAU", 1)) < 3 * prediction["sigma"]


def test_an_export_of_version_2_predicts_as_it_did(client):
    model = client.import_model("earlier", Path(__file__).parents[1] / "data/builtin-2.safetensors")
    found = client.predict(fits.getdata(EXAMPLE), units="uK", field_deg=16.29, model=model)
    assert (found.tau, found.sigma) == pytest.approx((0.0582533, 0.0019654), abs=1e-6)


def test_it_stops_maps_that_it_does_not_know(server, client):
    example = fits.getdata(EXAMPLE)
    noise = np.random.default_rng(1).normal(0, example.std(), example.shape)
    maps = np.stack([example, example * 2.7255, example / 2.7255, noise])
    found = client.predict(maps, units="uK", field_deg=16.29, model="builtin")
    assert list(found.refused) == [False, True, True, True]
    assert "1024 × 1024" in server.refusal("evaluate", "builtin", "--dataset", "maps")


def test_it_can_be_evaluated_plotted_and_exported_but_not_changed(server, client, here):
    tau = fits.getval(EXAMPLE, "TAU", 1)
    Path("tau.txt").write_text(f"{tau}\n")
    options = ["--labels", "tau.txt", "--tau-convention", "mass_he3"]
    server.json("dataset", "import", "example", EXAMPLE, *options)
    [prediction] = server.json("predict", EXAMPLE, "--model", "builtin")["predictions"]
    scores = client.evaluate("builtin", "example").wait()
    assert scores.bias == pytest.approx(prediction["tau"] - tau, abs=1e-6)

    options = ["--model", "builtin", "--dataset", "example", "--connection", str(server.file)]
    assert plot.main(options) == 0
    assert list(Path("figures").glob("builtin-*-tau.png"))

    client.export_model("builtin", "copy")
    version = client.model("builtin").version
    assert hashlib.sha256(Path("copy").read_bytes()).hexdigest() == SHA256_OF_VERSION[version]
    assert "cannot be deleted" in server.refusal("model", "delete", "builtin")
    assert "export it" in server.refusal("model", "alias", "best", "builtin")
