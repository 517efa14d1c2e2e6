"""Makes the built-in model again as "made", and scores it beside other models of its maps."""

import sys
import warnings

import ksztau
import numpy as np
from on_server import builtin_maps, dataset, imported, model
from scoring import gross_changes, rmse_gain, score, smoothed, stops_all

# Of the fresh maps, the first train, the next fit σ, and the last 62 are only scored.
FRESH_TRAINING_MAPS = 76
CALIBRATION_MAPS = 62
CHANGED_MAPS = 50
BUILTIN = {"octaves": 6, "bands": 24, "decorrelate": True}
OTHERS = [
    ("spectrum", "spectrum", {}),
    ("hybrid", "hybrid", {}),
    ("ridge", "ridge", {}),
    ("above-1000", "ridge", BUILTIN | {"min_ell": 1000}),
    ("above-3000", "ridge", BUILTIN | {"min_ell": 3000}),
]


def joined(client, name, *parts):
    """Each part is a dataset and a slice of it."""

    def arguments():
        read = [(client.read_dataset(one, limit=part.stop), part) for one, part in parts]
        return {
            "maps": (one for maps, part in read for one in maps.ksz_maps[part]),
            "tau": np.concatenate([maps.tau[part] for maps, part in read]),
            "seed": np.concatenate([maps.seed[part] for maps, part in read]),
            "units": "dT/T",
            "field_deg": parts[0][0].field_deg,
            "like": parts[0][0],
        }

    return imported(client, name, arguments)


def train(client, name, maps, recipe, settings, **options):
    settings = settings | {"test_fraction": 0}
    return model(client, name, maps, recipe=recipe, settings=settings, **options)


def make(client, fresh):
    """Gives the training maps."""
    first = builtin_maps(client), slice(None)
    training = joined(client, "builtin-training", first, (fresh, slice(FRESH_TRAINING_MAPS)))
    part = slice(FRESH_TRAINING_MAPS, FRESH_TRAINING_MAPS + CALIBRATION_MAPS)
    calibration = joined(client, "builtin-calibration", (fresh, part))
    train(client, "made", training, "ridge", BUILTIN, calibration=calibration)
    return training


def compare(client, training, fresh):
    """The first has the built-in model's weights, and none has seen the calibration maps."""
    found, ours = score(client, train(client, "full-builtin", training, "ridge", BUILTIN), fresh)
    for name, recipe, settings in OTHERS:
        _, other = score(client, train(client, f"full-{name}", training, recipe, settings), fresh)
        gain, error = rmse_gain(ours, other, maps_per_box=2)
        print(f"{'':18} the built-in model's is lower by {gain:.5f} ± {error:.5f}")
    print(f"{'ordinary maps':24} {ours.out_of_distribution.mean():6.1%} stopped")
    return found.rmse <= 0.002


def check_trust(client, fresh):
    maps = client.read_dataset(fresh, limit=FRESH_TRAINING_MAPS + CHANGED_MAPS).ksz_maps
    maps = maps[FRESH_TRAINING_MAPS:]

    def predict(maps):
        return client.predict(
            maps, units="dT/T", field_deg=fresh.field_deg, model="builtin", force=True
        )

    before = predict(maps)
    for name, changed in [
        ("gain + 5%", (1.05 * one for one in maps)),
        ("gain − 5%", (0.95 * one for one in maps)),
        ("a beam of 0.25′", smoothed(maps, fresh.field_deg, 0.25)),
        ("a beam of 1′", smoothed(maps, fresh.field_deg, 1)),
    ]:
        found = predict(changed)
        bias = ((found.tau - before.tau) / before.sigma).mean()
        print(f"{name:24} {found.refused.mean():6.1%} stopped, bias {bias:+.1f} σ")
    return stops_all(predict, gross_changes(maps, fresh.field_deg))


def main():
    warnings.simplefilter("ignore", ksztau.MapWarning)
    client = ksztau.connect()
    fresh = dataset(client, "fresh-maps", preset="full", count=200, maps_per_box=2, seed=103)
    training = make(client, fresh)
    # An evaluation leaves out the boxes that its model has seen.
    found, _ = score(client, "builtin", fresh)
    passed = compare(client, training, fresh) & check_trust(client, fresh)
    return 0 if passed and found.calibrated else 1


if __name__ == "__main__":
    sys.exit(main())
