import h5py
import ksztau
import numpy as np
import pytest
from harness import Server

SIDE, FIELD_DEG = 64, 1.0


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With fine maps of white noise, whose amplitude tells τ even through CMB-HD's foregrounds."""
    with Server(tmp_path_factory.mktemp("observe")) as running:
        for seed, name in enumerate(["fine", "more"]):
            random = np.random.default_rng(seed)
            tau = random.uniform(0.05, 0.07, 200)
            maps = random.standard_normal((200, SIDE, SIDE)) * 200 * tau[:, None, None]
            running.client.import_dataset(name, maps, tau, units="uK", field_deg=FIELD_DEG)
        running.client.observe("seen", "fine", experiment="hd", seed=1).wait()
        yield running


@pytest.fixture(scope="module")
def client(server):
    return server.client


def test_an_observed_dataset_is_the_same_whenever_it_is_read(server, client, here):
    seen = client.read_dataset("seen")
    assert np.array_equal(seen.tau, client.read_dataset("fine").tau)
    assert seen.ksz_maps.std() > 3 * client.read_dataset("fine").ksz_maps.std()
    server.json("observe", "again", "--dataset", "fine", "--experiment", "hd", "--seed", 1)
    server.json("dataset", "export", "again", "again.h5")
    with h5py.File("again.h5") as file:
        assert np.array_equal(file["ksz_maps"], seen.ksz_maps)
    other = client.observe("other", "fine", experiment="hd").wait()
    assert other.observation["seed"] != 1
    assert not np.allclose(client.read_dataset(other).ksz_maps[0], seen.ksz_maps[0], atol=1e-7)


def test_a_model_learns_through_the_cmb_and_knows_its_telescope(client):
    client.observe("calibration", "more", experiment="hd").wait()
    model = client.train("m", "seen", recipe="spectrum", calibration="calibration").wait()
    settings = model.training["settings"]
    assert [settings[key] for key in ("min_ell", "whiten", "fresh_noise")] == [
        "2000",
        "true",
        "true",
    ]
    assert (model.prior.experiment, model.calibration_maps) == ("hd", 200)
    assert client.evaluate(model).wait().rmse < 0.002

    sky = {"units": "dT/T", "field_deg": FIELD_DEG, "model": model}
    found = client.predict(client.read_dataset("seen").ksz_maps[:3], **sky)
    assert "the experiment hd" in found.assumptions
    assert not found.refused.any()
    with pytest.warns(ksztau.MapWarning):
        assert client.predict(client.read_dataset("fine").ksz_maps[0], **sky).refused
    with pytest.raises(ksztau.InvalidInput, match="how they are observed"):
        client.train("never", "seen", calibration="more")
    with pytest.raises(ksztau.InvalidInput, match="has the boxes of"):
        client.train("never", "seen", calibration="seen")


def test_a_table_from_a_file_and_from_python_agree(server, client, here):
    rows = [(0, 0), (1, 0), (100, 1e-6), (8000, 2e-6)]
    (here / "noise.txt").write_text("# ell N_ell\n" + "".join(f"{a} {b}\n" for a, b in rows))
    server.json(
        "observe", "file", "--dataset", "fine", "--noise", "noise.txt", "--beam", 1, "--seed", 2
    )
    client.observe("rows", "fine", noise=rows, beam=1, seed=2).wait()
    assert np.array_equal(*(client.read_dataset(name).ksz_maps for name in ("file", "rows")))
    assert "beam" in server.refusal("observe", "x", "--dataset", "fine", "--noise", "noise.txt")


def test_mistakes_are_refused_and_a_parent_outlasts_its_observations(server, client):
    client.simulate("coarse", grid=32, count=2).wait()
    for dataset, options, cause in [
        ("coarse", {"experiment": "so"}, "primary CMB hides"),
        ("seen", {"experiment": "so"}, "already observed"),
        ("fine", {}, "either an experiment or a noise table"),
        ("fine", {"experiment": "planck"}, "so, s4, spt3g or hd"),
        ("fine", {"experiment": "so", "late_ksz": (2, 1)}, "low to high"),
        ("fine", {"experiment": "so", "beam": float("nan")}, "the beam"),
    ]:
        with pytest.raises(ksztau.InvalidInput, match=cause):
            client.observe("never", dataset, **options)
    with pytest.raises(ksztau.WrongState, match="observes fine"):
        client.delete_dataset("fine")
    client.delete_dataset(client.observe("brief", "fine", experiment="so").wait())
    assert len(client.read_dataset("fine").tau) == 200
