"""Scores the built-in model on boxes that it never saw, beside other models of its maps."""

import sys
import warnings

import ksztau
from on_server import builtin_maps, dataset, model
from scoring import gross_changes, rmse_gain, score

OTHERS = [
    ("spectrum", "spectrum", {}),
    ("textures", "ridge", {"octaves": 6}),
    ("hybrid", "hybrid", {}),
    ("above-1000", "ridge", {"min_ell": 1000}),
    ("above-3000", "ridge", {"min_ell": 3000}),
]


def compare(client, test):
    found, builtin = score(client, "builtin", test)
    for name, recipe, settings in OTHERS:
        options = {"recipe": recipe, "settings": settings | {"test_fraction": 0}}
        trained = model(client, f"full-{name}", builtin_maps(client), **options)
        gain, error = rmse_gain(builtin, score(client, trained, test)[1], maps_per_box=2)
        print(f"{'':18} the built-in model's is lower by {gain:.5f} ± {error:.5f}")
    return found.rmse <= 0.002 and found.calibrated


def check_trust(client, test):
    maps = client.read_dataset(test).ksz_maps

    def predict(maps):
        return client.predict(
            maps, units="dT/T", field_deg=test.field_deg, model="builtin", force=True
        )

    before = predict(maps)
    print(f"{'ordinary maps':18} {before.refused.mean():6.1%} stopped")
    passed = True
    for name, changed in gross_changes(maps, test.field_deg):
        stopped = predict(changed).refused.mean()
        print(f"{name:18} {stopped:6.1%} stopped")
        passed &= stopped >= 0.98
    for gain in 1.05, 0.95:
        found = predict(gain * one for one in maps)
        bias = ((found.tau - before.tau) / found.sigma).mean()
        print(f"{f'a gain of {gain}':18} {found.refused.mean():6.1%} stopped, bias {bias:+.1f} σ")
    return passed


def main():
    warnings.simplefilter("ignore", ksztau.MapWarning)
    client = ksztau.connect()
    test = dataset(client, "builtin-test", preset="full", count=200, maps_per_box=2, seed=103)
    return 0 if compare(client, test) & check_trust(client, test) else 1


if __name__ == "__main__":
    sys.exit(main())
