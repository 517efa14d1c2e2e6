"""Trains on pristine maps, and checks the accuracy, the calibration and the trust check."""

import re
import sys
import warnings
from pathlib import Path

import ksztau
import numpy as np
from on_server import dataset, model
from scipy.fft import dctn, idctn

MAPS = 100  # Of each subtler change.
SETTINGS = {"test_fraction": 0, "validation_fraction": 0.1}
UK = 1e-6 / 2.7255


def scores(client, name, recipe, **settings):
    options = {"recipe": recipe, "calibration": "calibration", "settings": SETTINGS | settings}
    job = client.evaluate(model(client, name, "training", **options), "test")
    found = job.wait()
    print(
        f"{name:18} RMSE {found.rmse:.5f} ± {found.errors.rmse:.5f}, "
        f"χ²/N {found.chi2 / found.n:.2f}, "
        f"coverage {found.coverage_68:.1%} and {found.coverage_95:.1%}, "
        f"calibrated: {found.calibrated}"
    )
    return found, job.scores()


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
        squares = [(one.tau - one.true_tau) ** 2 for one in (other, hybrid)]
        both = sum(np.sqrt(one.mean()) for one in squares)
        gain = (squares[0] - squares[1]) / both
        error = gain.std(ddof=1) / np.sqrt(len(gain))
        print(f"hybrid's RMSE is below {name}'s by {gain.mean():.5f} ± {error:.5f}")
        gains.append(gain.mean() / error)
    scores(client, "above-1000", "hybrid", min_ell=1000)
    return found.calibrated and gains[0] > 2


def gross_changes(client, test):
    maps = test.ksz_maps[:200]
    side = maps.shape[-1]
    index = np.arange(side)
    ell = 180 / test.field_deg * np.hypot(index[:, None], index).clip(1)
    random = np.random.default_rng(1)

    text = (Path(__file__).parents[2] / "core/cosmo/planck2018_cmb.inc").read_text()
    table = np.array(re.findall(r"{(.*), (.*)}", text), float)
    cmb = (
        np.sqrt(2 * np.pi * np.interp(ell, *table.T)) / ell / np.radians(test.field_deg / side) * UK
    )
    beam = np.exp(-((ell * np.radians(10 / 60)) ** 2) / (16 * np.log(2)))
    return {
        "times 2.7": maps * 2.7255,
        "over 2.7": maps / 2.7255,
        "times 1e6": maps * 1e6,
        "over 1e6": maps / 1e6,
        "white noise": random.normal(0, maps.std(), maps.shape),
        "a constant": np.full_like(maps, UK),
        "with the CMB": maps
        + idctn(cmb * random.standard_normal(maps.shape), axes=(1, 2), norm="ortho"),
        "a beam of 10′": idctn(beam * dctn(maps, axes=(1, 2)), axes=(1, 2)),
        "the paper geometry": read(client, "paper", geometry="paper").ksz_maps,
    }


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
    passed = stopped < 0.02
    for name, maps in gross_changes(client, test).items():
        stopped = predict(maps).refused.mean()
        print(f"{name:24} {stopped:6.1%} stopped")
        passed &= stopped >= 0.98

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
