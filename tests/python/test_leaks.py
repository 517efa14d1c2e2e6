import numpy as np


def test_imported_maps_that_leak_mark_their_model_and_all_its_results(server, client, sky):
    client.simulate("tilted", grid=64, count=150, seed=5, geometry="paper").wait()
    maps = client.read_dataset("tilted")
    client.import_dataset("unlabelled", maps.ksz_maps, maps.tau, tau_convention="mass_he3", **sky)
    model = client.train("leaky", "unlabelled", recipe="spectrum", settings={"epochs": 3}).wait()
    assert model.geometry is None
    assert model.leak_tests.leaks
    assert model.leak_tests.grid_r2 > 0.3

    found = client.predict(maps.ksz_maps[0], model=model, force=True, **sky)
    assert found.model_leaks
    assert "leaks τ" in repr(found)
    printed = server.run("evaluate", "leaky", "--dataset", "tilted").stdout
    assert "These maps leak τ" in printed
    assert "The model learnt from a geometry that leaks τ" in printed


def test_a_telescope_does_not_hide_a_leak(client):
    random = np.random.default_rng(1)
    tau = random.uniform(0.05, 0.07, 80)
    maps = random.standard_normal((80, 64, 64))
    maps[:, :32] *= 20 * tau[:, None, None]
    client.import_dataset("lopsided", maps, tau, units="uK", field_deg=1)
    seen = client.observe("lopsided-seen", "lopsided", experiment="so", beam=2).wait()
    model = client.train("lopsided", seen, recipe="spectrum", settings={"epochs": 1}).wait()
    assert model.leak_tests.leaks
    assert model.prior.experiment == "so (modified)"


def test_sky_maps_do_not_leak_and_a_prediction_says_what_it_assumes(client, maps, sky):
    tests = client.model("m").leak_tests
    assert (tests.maps, tests.leaks) == (102, False)
    found = client.predict(maps.ksz_maps[0], model="m", force=True, **sky)
    assert not found.model_leaks
    for assumed in (
        "zreion with b₀ = 0.593",
        "z̄ 7 to 9",
        "σ8 = 0.812",
        "z = 6 to 15",
        "no primary CMB",
    ):
        assert assumed in found.assumptions
