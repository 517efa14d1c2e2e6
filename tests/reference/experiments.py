"""σ(τ) from one patch, for each experiment. Arguments: the cells across, and how many maps."""

import sys

import ksztau
from on_server import dataset, model, observed

SETTINGS = {"depths": "", "epochs": 10, "validation_fraction": 0.2, "test_fraction": 0.3}


def report(client, name, maps, **settings):
    trained = model(client, name, maps, settings=SETTINGS | settings)
    found = client.evaluate(trained).wait()
    print(
        f"{name:16} σ {found.mean_sigma:.4f}, RMSE {found.rmse:.4f} ± {found.errors.rmse:.4f}, "
        f"R² {found.r2:.2f} ± {found.errors.r2:.2f}, "
        f"χ²/N {found.chi2 / found.n:.2f}, on {found.n} maps"
    )


def main(side="1024", count="1000"):
    client = ksztau.connect()
    grid = (1024, int(side), int(side))
    maps = dataset(client, f"patch-{side}", grid=grid, count=int(count), maps_per_box=4, seed=5)
    print(f"{maps.field_deg:.2f}° across")
    report(client, f"pristine-{side}", maps, epochs=100)
    for experiment in "so", "s4", "spt3g", "hd":
        name = f"{experiment}-{side}"
        report(client, name, observed(client, name, maps, experiment=experiment, seed=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
