import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import astropy.units
import h5py
import ksztau
import numpy as np
import pytest
from pixell import enmap


def patch(pixels, field_deg, dec_deg=0, proj="car"):
    side = pixels.shape[-1]
    _, wcs = enmap.geometry(
        pos=np.radians([dec_deg, 30]),
        res=np.radians(field_deg / side),
        shape=(side, side),
        proj=proj,
    )
    return enmap.enmap(pixels, wcs)


def test_the_first_program_gives_what_the_command_gives(server, maps, here, monkeypatch):
    monkeypatch.setenv("KSZTAU_CONNECTION", str(server.file))
    microkelvin = maps.ksz_maps[:40] * 2.7255e6
    found = ksztau.connect().predict(microkelvin, units="uK", field_deg=16.29)
    np.save("maps.npy", microkelvin)
    expected = server.json("predict", "maps.npy", "--units", "uK", "--field-deg", 16.29)
    for key in (
        "tau",
        "sigma",
        "sigma_model",
        "sigma_noise",
        "interval_68",
        "interval_95",
        "near_edge",
    ):
        np.testing.assert_allclose(
            getattr(found, key), [one[key] for one in expected["predictions"]], 1e-5
        )
    assert (found.model, found.geometry) == ("m", "sky")
    assert list(found.prior.tau) == expected["prior"]["tau"]
    assert f"τ = {found.tau[0]:.4f} ± {found.sigma[0]:.4f}" in repr(found)


def test_each_form_of_a_map_gives_one_tau(server, client, maps, sky, here):
    one = maps.ksz_maps[0]
    expected = pytest.approx(client.predict(one, **sky).tau, abs=1e-7)
    assert client.predict(one.T, **sky).tau != expected
    for form in (one.astype(">f8"), np.asfortranarray(one), np.ma.array(one)):
        assert client.predict(form, **sky).tau == expected
    for stack in (one[None], [one], iter([one])):
        assert client.predict(stack, **sky).tau.tolist() == [expected]
    assert client.predict(one * 2.7255e6 * astropy.units.uK, field_deg=16.29).tau == expected
    assert client.predict(patch(one, maps.field_deg), units="ΔT/T").tau == expected
    with pytest.warns(ksztau.MapWarning, match="only T"):
        cube = patch(np.stack([one, 0 * one, 0 * one]), maps.field_deg)
        assert client.predict(cube, units="dT/T").tau == expected
    server.json("dataset", "export", "maps", "maps.h5")
    with h5py.File("maps.h5") as file:
        assert client.predict(file["ksz_maps"]).tau[0] == expected


def test_a_bad_map_raises_its_cause(client, maps, sky):
    one = maps.ksz_maps[0]
    spoilt = maps.ksz_maps[:3].copy()
    spoilt[2, 4, 5] = np.nan
    for given, options, cause in [
        (one, {"field_deg": 16.29}, "pass units"),
        (one, {"units": "K"}, "pass field_deg"),
        (one, sky | {"units": "mK"}, "not 'mK'"),
        (one, sky | {"field_deg": 20}, "20° across, but model m"),
        (one[:16], sky, "16 × 32 pixels"),
        (one.ravel(), sky, r"shape is \(1024,\)"),
        (one.astype(complex), sky, "complex128"),
        (spoilt, sky, "map 2 has NaN .* row 4, column 5"),
        (np.ma.masked_less(one, 0), sky, "masked"),
        ([], sky, "no maps"),
        ("map.npy", sky, "not a str"),
        (one * astropy.units.K, sky, "contradicts"),
        (patch(one, 10), sky, "10° across, but field_deg"),
        (patch(one, 16.29, dec_deg=-40), sky, "square ones"),
        (patch(one, 16.29, dec_deg=-30, proj="cea"), {"units": "K"}, "pass field_deg"),
    ]:
        with pytest.raises(ksztau.InvalidInput, match=cause):
            client.predict(given, **options)
    with pytest.raises(ksztau.NotFound, match="no model"):
        client.predict(one, model="absent", **sky)


def test_a_server_that_does_not_answer_passes_the_deadline(server, maps, sky):
    server.process.send_signal(signal.SIGSTOP)
    try:
        # Its threads go on for a moment, which is enough to answer.
        os.waitpid(server.process.pid, os.WUNTRACED)
        with pytest.raises(ksztau.DeadlineExceeded):
            server.client.predict(maps.ksz_maps[0], timeout=0.2, **sky)
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_a_map_unlike_the_models_gets_no_tau_unless_forced(client, maps, sky):
    stack = maps.ksz_maps[:2] * np.array([1, 1e3])[:, None, None]
    with pytest.warns(ksztau.MapWarning, match="map 1: .*check its units"):
        found = client.predict(stack, **sky)
        forced = client.predict(stack, force=True, **sky)
    assert (
        found.refused.tolist()
        == forced.refused.tolist()
        == np.isnan(found.tau).tolist()
        == [False, True]
    )
    assert np.isfinite(forced.tau).all()


def tau_of(client, pixels, sky):
    return client.predict(pixels, **sky).tau


def test_other_processes_can_use_a_client_unless_they_are_forks(client, maps, sky):
    def in_a_pool(method):
        with multiprocessing.get_context(method).Pool(2) as pool:
            calls = [(client, one, sky) for one in maps.ksz_maps[:4]]
            return pool.starmap_async(tau_of, calls).get(60)

    with pytest.raises(ksztau.Error, match="spawn"):
        in_a_pool("fork")
    expected = tau_of(client, maps.ksz_maps[:4], sky)
    np.testing.assert_allclose(in_a_pool("spawn"), expected, atol=1e-7)


def test_new_versions_come_in_with_no_failed_request(client, maps, sky):
    def train():
        return client.train("swapped", "maps", recipe="spectrum", settings={"epochs": 2}).wait()

    def ask_until_the_last(index):
        versions = [0]
        while versions[-1] < 3:
            versions.append(
                client.predict(maps.ksz_maps[index], model="swapped", **sky).model_version
            )
            time.sleep(0.02)
        return versions

    train()
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(ask_until_the_last, range(4))
        assert [train().version, train().version] == [2, 3]
        for versions in seen:
            assert versions == sorted(versions)
            assert set(versions) == {0, 1, 2, 3}
