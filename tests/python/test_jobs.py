from pathlib import Path

import ksztau
import numpy as np
import pytest
from harness import Server

REFERENCE = Path(__file__).parent.parent / "data/reference"


def test_options_make_the_spec_that_the_commands_flags_make(server, client):
    made = client.simulate(
        "options",
        grid=(48, 16, 16),
        count=np.int64(2),
        maps_per_box=2,
        seed=7,
        box=2500,
        zbar=8,
        alpha=(0.2, 0.3),
        b0=0.5,
        redshift=(5, 14),
        geometry="paper",
        tau_convention="volume",
        cosmology={"sigma8": 0.7},
    ).wait()
    flags = (
        "--grid 48x16x16 --count 2 --maps-per-box 2 --seed 7 --box 2500 --zbar 8 --alpha 0.2:0.3 "
        "--b0 0.5 --redshift 5:14 --geometry paper "
        "--tau-convention volume --cosmology sigma8=0.7"
    )
    server.json("simulate", "flags", *flags.split())
    assert client.dataset("flags").simulation == made.simulation | {"name": "flags"}
    assert made.simulation["alpha"] == (0.2, 0.3)


def test_parameters_go_by_their_headings(client):
    table = {"k0": [1.0, 0.5], "zbar": [7, 9], "alpha": [0.2, 0.4]}
    maps = client.read_dataset(client.simulate("listed", grid=32, parameters=table).wait())
    assert (maps.zbar.tolist(), maps.k0.tolist()) == (table["zbar"], table["k0"])
    with pytest.raises(ksztau.InvalidInput, match="column b0"):
        client.simulate("more", grid=32, parameters=table | {"b0": [0.3, 0.4]})


def test_a_mistake_raises_its_cause(client):
    with pytest.raises(ksztau.InvalidInput, match="no option z_bar"):
        client.simulate("x", z_bar=8)
    with pytest.raises(ksztau.InvalidInput, match="sky, paper"):
        client.simulate("x", geometry="flat")
    with pytest.raises(ksztau.InvalidInput, match="wrong type"):
        client.simulate("x", count="many")
    with pytest.raises(ksztau.AlreadyExists):
        client.simulate("maps")
    with pytest.raises(ksztau.Exhausted, match="of memory"):
        client.estimate(grid=4096)
    with pytest.raises(ksztau.NotFound):
        client.job(10**6)
    wild = {
        "lr": 1,
        "head": [200] * 6,
        "batch": 4096,  # One step, so that a second cannot silence the head.
        "optimiser": "adam",
        "schedule": "constant",
        "head_decay": 0,
    }
    with pytest.raises(ksztau.JobFailed, match="diverged"):
        client.train("wild", "maps", recipe="spectrum", settings=wild).wait()


def test_a_job_outlasts_a_timeout_and_can_be_cancelled(client):
    job = client.simulate("long", grid=64, count=50_000, priority=-3, request_id="long")
    assert client.simulate("long", grid=64, count=50_000, request_id="long").id == job.id
    with pytest.raises(ksztau.DeadlineExceeded, match="goes on"):
        job.wait(timeout=0.1)
    status = client.jobs(limit=1)[0]
    assert (status.id, status.priority, status.progress.total) == (job.id, -3, 50_000)
    job.cancel()
    with pytest.raises(ksztau.JobFailed, match="cancelled"):
        job.wait()
    assert job.logs().endswith("Z cancelled\n")


def test_an_evaluation_agrees_with_its_scores(client, maps):
    job = client.evaluate("m")
    found, scores = job.wait(), job.scores()
    assert found.rmse == pytest.approx(np.sqrt(np.mean((scores.tau - scores.true_tau) ** 2)))
    assert scores.true_tau.tolist() == maps.tau[scores.index].tolist()
    assert found.errors.rmse > 0


def test_pretrained_weights_are_sent_from_a_file(client):
    settings = {
        "patch": 2,
        "width": 4,
        "depths": [2, 2, 2],
        "heads": [1, 2, 2],
        "resize": 56,
        "window": 7,
        "epochs": 1,
    }
    model = client.train(
        "pretrained", "maps", weights=REFERENCE / "timm.safetensors", settings=settings
    ).wait()
    assert model.training["weights"]["source"] == "timm.safetensors"


def test_a_client_follows_a_restart_to_another_port(tmp_path):
    with Server(tmp_path) as server:
        client = server.client
        job = client.simulate("maps", grid=32, count=1)
        server.stop()
        with pytest.raises(ksztau.Unreachable, match="goes on"):
            job.wait()
        server.start()
        assert job.wait().count == 1


@pytest.mark.parametrize("wrong", [{"count": "9"}, {"seed": -1}, {"priority": 1.5}, {"b0": "x"}])
def test_a_wrong_type_names_its_argument(client, wrong):
    with pytest.raises(ksztau.InvalidInput, match=f"^{next(iter(wrong))} has a wrong type"):
        client.simulate("never", **wrong)


def test_maps_of_one_tau_are_refused_before_any_job(client):
    maps = np.random.default_rng(1).standard_normal((60, 32, 32))
    client.import_dataset("one-tau", maps, np.full(60, 0.05), units="uK", field_deg=10)
    with pytest.raises(ksztau.InvalidInput, match="nothing to learn"):
        client.train("never", "one-tau")
    client.delete_dataset("one-tau")


def test_only_maps_of_the_same_prior_and_physics_calibrate_a_model(client, maps, sky):
    def train(name, **options):
        others = client.simulate(name, grid=32, count=40, seed=9, **options).wait()
        return client.train("calibrated", "maps", recipe="spectrum", calibration=others)

    for name, options in {"at-one-zbar": {"zbar": 8}, "other-b0": {"b0": 0.45}}.items():
        with pytest.raises(ksztau.InvalidInput, match="their prior, cosmology or box"):
            train(name, **options)
    narrow = np.linspace(0.057, 0.059, len(maps.tau))
    client.import_dataset(
        "narrow", maps.ksz_maps, narrow, tau_convention="mass_he3", geometry="sky", **sky
    )
    with pytest.raises(ksztau.InvalidInput, match="their range of τ"):
        client.train("calibrated", "maps", calibration="narrow")
    assert train("alike", maps_per_box=2).wait().calibration_maps == 40
