"""Trains on pristine maps, and checks the accuracy, the calibration and the trust check."""

import itertools
import sys
import warnings

import ksztau
import numpy as np
from on_server import dataset, model
from scoring import gross_changes, rmse_gain, score, stops_all

MAPS = 100  # Of each subtler change.
SETTINGS = {"test_fraction": 0, "validation_fraction": 0.1}


def scores(client, name, recipe, **settings):
    options = {"recipe": recipe, "calibration": "calibration", "settings": SETTINGS | settings}
    return score(client, model(client, name, "training", **options), "test")


def compare(client):
    found, hybrid = scores(client, "hybrid", "hybrid")
    low, high = np.quantile(hybrid.sigma, [0.05, 0.95])
    print(f"hybrid's σ runs from {low:.4f} to {high:.4f} (5% to 95% of the maps)")
    gains = []
    for name, recipe, settings in [
        ("spectrum", "spectrum", {}),
        ("summaries", "hybrid", {"depths": "", "epochs": 100}),
    ]:
        _, other = scores(client, name, recipe, **settings)
        gain, error = rmse_gain(hybrid, other)
        print(f"hybrid's RMSE is below {name}'s by {gain:.5f} ± {error:.5f}")
        gains.append(gain / error)
    scores(client, "above-1000", "hybrid", min_ell=1000)
    return found.calibrated and gains[0] > 2


def read(client, name, **options):
    return client.read_dataset(
        dataset(client, name, preset="standard", count=MAPS, seed=4, **options)
    )


def check_trust(client):
    test = client.read_dataset("test")

    def predict(maps):
        return client.predict(
            maps, units="dT/T", field_deg=test.field_deg, model="hybrid", force=True
        )

    stopped = predict(test.ksz_maps).refused.mean()
    print(f"{'ordinary maps':24} {stopped:6.1%} stopped")
    paper = "the paper geometry", read(client, "paper", geometry="paper").ksz_maps
    gross = itertools.chain(gross_changes(test.ksz_maps[:200], test.field_deg), [paper])
    passed = stops_all(predict, gross) and stopped < 0.02

    plain = read(client, "plain")
    before = predict(plain.ksz_maps)
    for name, changed, gain in [
        ("b0 = 0.45", read(client, "b0", b0=0.45), 1),
        ("σ8 + 2%", read(client, "more-sigma8", cosmology={"sigma8": 0.812 * 1.02}), 1),
        ("σ8 − 2%", read(client, "less-sigma8", cosmology={"sigma8": 0.812 * 0.98}), 1),
        ("gain + 5%", plain, 1.05),
        ("gain − 5%", plain, 0.95),
        ("zbar = 6.5", read(client, "late", zbar=6.5), 1),
        ("zbar = 9.5", read(client, "early", zbar=9.5), 1),
        ("a cone to z = 5.5", read(client, "longer", redshift=(5.5, 15)), 1),
    ]:
        found = predict(gain * changed.ksz_maps)
        # The boxes are the same, so taking off their own errors removes most of the scatter.
        bias = (found.tau - changed.tau) / found.sigma - (before.tau - plain.tau) / before.sigma
        print(
            f"{name:24} {found.refused.mean():6.1%} stopped, "
            f"{found.near_edge.mean():4.0%} near the edge, "
            f"bias {bias.mean():+.2f} ± {bias.std() / np.sqrt(MAPS):.2f} σ"
        )
    return passed


def main():
    warnings.simplefilter("ignore", ksztau.MapWarning)
    client = ksztau.connect()
    for seed, (name, count) in enumerate(
        [("training", 2000), ("calibration", 1000), ("test", 1000)], 1
    ):
        dataset(client, name, preset="standard", count=count, seed=seed)
    return 0 if compare(client) & check_trust(client) else 1


if __name__ == "__main__":
    sys.exit(main())
