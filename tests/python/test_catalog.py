"""Importing, exporting and deleting datasets and models."""

import dataclasses
import subprocess
from pathlib import Path

import h5py
import ksztau
import numpy as np
import pytest
from harness import Server, eventually

QUICK = {"recipe": "spectrum", "settings": {"epochs": 5}, "seed": 3}


def test_an_export_imports_as_the_same_maps(server, client, maps, sky, here):
    server.json("dataset", "export", "maps", "maps.h5")
    server.json("dataset", "import", "copy", "maps.h5")
    server.json("dataset", "export", "copy", "copy.h5")
    with h5py.File("maps.h5") as first, h5py.File("copy.h5") as second:
        assert sorted(second) == ["ksz_maps", "seed", "tau_values"]
        for key in second:
            np.testing.assert_array_equal(second[key], first[key])
    assert server.json("dataset", "import", "third", "copy.h5")["imported"]["geometry"] == "sky"
    assert "does not agree" in server.refusal(
        "dataset", "import", "x", "maps.h5", "--geometry", "paper"
    )

    # It still knows which boxes the model has learnt from.
    assert client.evaluate("m", "copy").wait().rmse == client.evaluate("m").wait().rmse
    original, copy = (client.train(f"of-{name}", name, **QUICK).wait() for name in ("maps", "copy"))
    assert copy.validation_rmse == original.validation_rmse
    assert copy.prior.zbar is None


def test_exports_join_into_a_dataset_that_keeps_their_prior(server, client, maps, sky, here):
    first = client.dataset("maps")
    client.simulate("further", grid=first.side, count=30, seed=77).wait()
    for name in "maps", "further":
        server.json("dataset", "export", name, f"{name}.h5")
    joined = server.json("dataset", "import", "joined", "maps.h5", "further.h5", "--like", "maps")
    assert joined["imported_boxes"] == first.count + 30
    prior = client.train("of-joined", "joined", **QUICK).wait().prior
    assert prior == dataclasses.replace(client.model("m").prior, tau=prior.tau)

    part = client.import_dataset("part", maps.ksz_maps[:40], maps.tau[:40], like="joined", **sky)
    assert (part.tau_convention, part.imported["geometry"]) == (first.tau_convention, "sky")
    assert part.imported_like == first.simulation
    other = client.simulate("unlike", grid=first.side, count=30, b0=0.55).wait()
    with pytest.raises(ksztau.InvalidInput, match="prior, cosmology or box"):
        client.train("x", part, calibration=other)


def test_maps_cannot_be_like_a_dataset_that_they_contradict(client, maps, sky):
    client.import_dataset("unknown", maps.ksz_maps[:2], maps.tau[:2], **sky)
    for given, changes, cause in [
        (maps.ksz_maps[:1, :16, :16], {}, "their pixels"),
        (maps.ksz_maps[:1], {"field_deg": 5}, "their field"),
        (maps.ksz_maps[:1], {"geometry": "paper"}, "their geometry"),
        (maps.ksz_maps[:1], {"tau_convention": "volume"}, "their convention"),
        (maps.ksz_maps[:1], {"like": "unknown"}, "is not known"),
    ]:
        with pytest.raises(ksztau.InvalidInput, match=cause):
            client.import_dataset("x", given, [0.05], **sky | {"like": "maps"} | changes)
    with pytest.raises(ksztau.NotFound):
        client.import_dataset("x", maps.ksz_maps[:1], [0.05], like="absent", **sky)


def test_maps_without_seeds_are_known_by_their_pixels(client, maps, sky):
    doubled = np.concatenate([maps.ksz_maps] * 2)
    dataset = client.import_dataset("doubled", doubled, np.tile(maps.tau, 2), **sky)
    assert (dataset.count, dataset.imported_boxes) == (240, 120)
    with pytest.raises(ksztau.InvalidInput, match="not stated.*tau_convention="):
        client.evaluate("m", dataset)


def test_large_maps_travel_both_ways_in_several_shards(server, client, here):
    stack = np.random.default_rng(1).standard_normal((9, 1024, 1024), np.float32)
    dataset = client.import_dataset("large", iter(stack), [0.05] * 9, units="dT/T", field_deg=10)
    assert dataset.shards == 2
    server.json("dataset", "export", dataset.name, "large.h5")
    server.json("dataset", "import", "again", "large.h5")
    np.testing.assert_array_equal(client.read_dataset("again").ksz_maps, stack)
    assert sum(len(batch.tau) for batch in client.iter_dataset("again")) == 9


def test_an_import_that_goes_wrong_leaves_nothing(server, client, maps, sky, here):
    def breaking():
        yield from maps.ksz_maps[:3]
        raise OSError("my disk")

    with pytest.raises(OSError, match="my disk"):
        client.import_dataset("x", breaking(), maps.tau[:3], **sky)
    for given, tau, cause in [
        (iter(maps.ksz_maps[:2]), maps.tau[:3], "only 2 of 3"),
        (iter(maps.ksz_maps[:4]), maps.tau[:3], "more maps"),
        (maps.ksz_maps[:4], maps.tau[:3], "4 maps but 3"),
        (maps.ksz_maps[:1], [5.4], "τ = 5.4"),
        (maps.ksz_maps[:1, :20], [0.05], "square"),
    ]:
        with pytest.raises(ksztau.InvalidInput, match=cause):
            client.import_dataset("x", given, tau, **sky)
    with pytest.raises(ksztau.InvalidInput, match="a name must be"):
        client.import_dataset("../x", maps.ksz_maps, maps.tau, **sky)
    np.save("good.npy", maps.ksz_maps[0])
    np.save("bad.npy", np.nan * maps.ksz_maps[0])
    Path("tau.txt").write_text("0.05\n0.06\n")
    flags = ("--labels", "tau.txt", "--units", "K", "--field-deg", 10)
    assert "bad.npy: map 0 has NaN" in server.refusal(
        "dataset", "import", "x", "good.npy", "bad.npy", *flags
    )
    assert "x" not in [dataset.name for dataset in client.datasets()]
    eventually(lambda: not list((server.data / "attempts").iterdir()))


def test_a_model_moves_to_another_server(server, client, maps, sky, here):
    server.json("model", "export", "m", "by command.safetensors")
    client.export_model("m", "m.safetensors")
    whole = Path("m.safetensors").read_bytes()
    assert Path("by command.safetensors").read_bytes() == whole
    with pytest.raises(ksztau.AlreadyExists):
        client.export_model("m", "m.safetensors")
    with Server(here) as other:
        other.json("model", "import", "theirs", "m.safetensors")
        model = other.client.import_model("theirs", "m.safetensors")
        assert (model.version, model.prior) == (2, client.model("m").prior)
        assert (
            other.client.predict(maps.ksz_maps[0], **sky).tau
            == client.predict(maps.ksz_maps[0], **sky).tau
        )

        # A dataset that only shares the name is not the model's.
        other.client.simulate("maps", grid=32, count=5, seed=2).wait()
        assert "--dataset" in other.refusal("evaluate", "theirs")
        assert other.client.evaluate(model, "maps").wait().n == 5
        other.client.delete_dataset("maps")

        shard = next(server.data.glob("datasets/*/shard-*")).read_bytes()
        for contents, cause in [
            (whole[:-100], "cut short"),
            (b"", "cut short"),
            (shard, "not a model"),
            (whole.replace(b"hybrid", b"hubris"), "hubris"),
        ]:
            Path("bad").write_bytes(contents)
            assert cause in other.refusal("model", "import", "bad", "bad")
        assert len(other.client.models()) == 2


def test_a_model_shows_each_of_its_aliases(server, client):
    client.train("aliased", "maps", **QUICK).wait()
    for alias, listed in (
        ("first", "first"),
        ("second", "first, second"),
        ("third", "first, second, third"),
    ):
        client.set_alias(alias, "aliased")
        assert f"\naliases: {listed}\n" in server.run("model", "show", "aliased").stdout


def test_a_nodes_model_states_the_same_assumptions_as_a_servers(client, here):
    for step in (
        ["simulate", "run", "--seed", "1", "--grid", "24", "--count", "30"],
        ["train", "run", "--recipe", "ridge"],
    ):
        subprocess.run(["ksztau-node", "--device", "cpu", *step], check=True)
    prior = client.import_model("from-node", "run/model.safetensors").prior
    assert prior == dataclasses.replace(client.model("m").prior, tau=prior.tau)


def test_what_something_depends_on_is_not_deleted(server, client, maps, sky):
    dataset = client.import_dataset("brief", maps.ksz_maps, maps.tau, **sky)
    model = client.train("brief", dataset, **QUICK).wait()
    server.json("model", "alias", "pinned", "brief")
    blocker = client.simulate("blocker", grid=64, count=50_000)
    waiting = client.evaluate(model)
    assert f"job {waiting.id} needs brief" in server.refusal("dataset", "delete", "brief")
    assert "alias pinned" in server.refusal("model", "delete", "brief")
    server.json("model", "alias", "pinned", "--remove")
    assert f"job {waiting.id} needs brief:1" in server.refusal("model", "delete", "brief")
    waiting.cancel()
    blocker.cancel()
    assert "model brief:1 was trained on" in server.refusal("dataset", "delete", "brief")
    server.json("model", "delete", "brief")
    server.json("dataset", "delete", "brief")
    assert not (server.data / f"datasets/{dataset.job_id}").exists()
    assert not (server.data / f"models/{model.job_id}").exists()
    assert "deleted model brief:1" in server.run("job", "logs", model.job_id).stdout


def test_lists_go_on_past_one_page(tmp_path, maps, sky):
    names = [f"d{i:03}" for i in range(101)]
    with Server(tmp_path) as server:
        for name in names:
            server.client.import_dataset(name, maps.ksz_maps[0], 0.05, **sky)
        assert [dataset.name for dataset in server.client.datasets()] == names
        assert [dataset["name"] for dataset in server.json("dataset", "list")["datasets"]] == names
