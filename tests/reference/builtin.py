"""Scores the built-in model's recipe on boxes that it never saw, beside simpler models."""

import ksztau
import numpy as np
from on_server import builtin_maps, model

SPLITS = 6


def held_out(client, maps, recipe):
    """For each box that some split held out: its mean squared error, χ² and two coverages."""
    by_box = {}
    for seed in range(SPLITS):
        options = {"recipe": recipe, "seed": seed, "settings": {"test_fraction": 0.25}}
        job = client.evaluate(model(client, f"{recipe}-{seed}", maps, **options))
        job.wait()
        scores = job.scores()
        errors = scores.tau - scores.true_tau
        for index, error, pull in zip(
            scores.index, errors, abs(errors / scores.sigma), strict=True
        ):
            row = (error**2, pull**2, pull < 0.9945, pull < 1.96)
            by_box.setdefault(index // maps.simulation["maps_per_box"], []).append(row)
    return np.array([np.mean(by_box[box], 0) for box in sorted(by_box)]).T


def with_error(values, digits):
    error = values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():.{digits}f} ± {error:.{digits}f}"


def main():
    client = ksztau.connect()
    maps = builtin_maps(client)
    for name, settings in [
        ("all", {}),
        ("textures", {"octaves": 6}),
        ("above-1000", {"min_ell": 1000}),
        ("above-3000", {"min_ell": 3000}),
    ]:
        trained = model(
            client, name, maps, recipe="ridge", settings=settings | {"test_fraction": 0}
        )
        print(f"{name:10} RMSE {trained.validation_rmse:.5f}, each box left out in turn")

    ridge = None
    for recipe in "ridge", "spectrum":
        squares, chi2, within_68, within_95 = held_out(client, maps, recipe)
        rmse = np.sqrt(squares.mean())
        ridge = squares if ridge is None else ridge
        excess = (squares - ridge) / (rmse + np.sqrt(ridge.mean()))
        print(
            f"{recipe:10} RMSE {with_error((squares / rmse + rmse) / 2, 5)}, "
            f"{with_error(excess, 5)} above ridge's, χ²/N {with_error(chi2, 2)}, "
            f"coverage {with_error(within_68, 2)} and {with_error(within_95, 2)}, "
            f"on {len(chi2)} boxes"
        )


if __name__ == "__main__":
    main()
