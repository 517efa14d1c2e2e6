"""Makes the built-in model again as "made", and scores it beside other models of its maps."""

import sys
import warnings

import ksztau
from on_server import builtin_maps, dataset, model
from scoring import gross_changes, rmse_gain, score

CALIBRATION_MAPS = 56
OTHERS = [
    ("spectrum", "spectrum", {}),
    ("textures", "ridge", {"octaves": 6}),
    ("hybrid", "hybrid", {}),
    ("above-1000", "ridge", {"min_ell": 1000}),
    ("above-3000", "ridge", {"min_ell": 3000}),
]


def part_of(client, name, fresh, part):
    if name not in (one.name for one in client.datasets()):
        maps = client.read_dataset(fresh)
        client.import_dataset(
            name,
            maps.ksz_maps[part],
            maps.tau[part],
            seed=maps.seed[part],
            units="dT/T",
            field_deg=fresh.field_deg,
            tau_convention="mass_he3",
            geometry="sky",
        )
    return name


def train(client, name, recipe, settings, **options):
    settings = settings | {"test_fraction": 0}
    return model(client, name, builtin_maps(client), recipe=recipe, settings=settings, **options)


def compare(client, fresh):
    """The first has the built-in model's weights, and none has seen these boxes."""
    _, ridge = score(client, train(client, "full-ridge", "ridge", {}), fresh)
    for name, recipe, settings in OTHERS:
        _, other = score(client, train(client, f"full-{name}", recipe, settings), fresh)
        gain, error = rmse_gain(ridge, other, maps_per_box=2)
        print(f"{'':18} ridge's is lower by {gain:.5f} ± {error:.5f}")


def check_trust(client, fresh):
    maps = client.read_dataset(fresh).ksz_maps

    def predict(maps):
        return client.predict(
            maps, units="dT/T", field_deg=fresh.field_deg, model="builtin", force=True
        )

    before = predict(maps)
    print(f"{'ordinary maps':18} {before.refused.mean():6.1%} stopped")
    passed = True
    for name, changed in gross_changes(maps, fresh.field_deg):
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
    fresh = dataset(client, "fresh", preset="full", count=200, maps_per_box=2, seed=103)
    calibration = part_of(client, "builtin-calibration", fresh, slice(CALIBRATION_MAPS))
    train(client, "made", "ridge", {}, calibration=calibration)
    # It leaves out the boxes that it was calibrated on.
    found, _ = score(client, "builtin", fresh)
    compare(client, fresh)
    return 0 if check_trust(client, fresh) and found.rmse <= 0.002 and found.calibrated else 1


if __name__ == "__main__":
    sys.exit(main())
