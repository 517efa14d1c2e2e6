"""Checks that position in a map tells τ in the paper geometry, and not in the sky geometry.

It shares no code with the leak tests of train and evaluate, so their figures can be compared.
"""

import sys

import ksztau
import numpy as np
from on_server import dataset
from scipy.fft import dctn, idctn

MAPS = 700
NO_LEAK_R2 = 0.05
FOLDS = 10


def grid_features(ksz, _field_deg):
    """The mean squared step between neighbouring rows and columns, with the amplitude removed."""
    ksz = ksz.astype("f8")
    steps = np.concatenate([(np.diff(ksz, axis=a) ** 2).mean(axis=1 - a) for a in (0, 1)])
    return steps / steps.mean()


def ring_features(ksz, field_deg):
    """Log power at ℓ = 150 to 1000 in four rings of equal area, less its mean over the rings."""
    index = np.arange(len(ksz))
    ell = 180 / field_deg * np.hypot(index[:, None], index)
    power = idctn(dctn(ksz.astype("f8")) * ((ell >= 150) & (ell < 1000))) ** 2
    radius = np.hypot(index[:, None] - index.mean(), index - index.mean())
    ring = np.digitize(radius, np.quantile(radius, [0.25, 0.5, 0.75]))
    rings = np.log([power[ring == r].mean() for r in range(4)])
    return rings - rings.mean()


def ridge_prediction(train_x, train_y, test_x):
    """The penalty is chosen by leave-one-out error on the training maps."""
    mean, std = train_x.mean(axis=0), train_x.std(axis=0)
    u, s, vt = np.linalg.svd((train_x - mean) / std, full_matrices=False)
    y = train_y - train_y.mean()

    def leave_one_out(penalty):
        shrink = s**2 / (s**2 + penalty)
        leverage = u**2 @ shrink + 1 / len(y)
        return np.mean(((y - u @ (shrink * (u.T @ y))) / (1 - leverage)) ** 2)

    penalty = min(np.logspace(-1, 6, 15), key=leave_one_out)
    return train_y.mean() + (test_x - mean) / std @ vt.T @ (s / (s**2 + penalty) * (u.T @ y))


def cross_validated_r2(x, y):
    predicted = np.empty_like(y)
    for fold in range(FOLDS):
        held = np.arange(len(y)) % FOLDS == fold
        predicted[held] = ridge_prediction(x[~held], y[~held], x[held])
    return 1 - np.mean((predicted - y) ** 2) / y.var()


def main():
    client = ksztau.connect()
    passed = True
    for geometry in ("sky", "paper"):
        made = dataset(client, f"leaks-{geometry}", count=MAPS, seed=3, geometry=geometry)
        maps = client.read_dataset(made)
        for name, features in (("grid", grid_features), ("ring", ring_features)):
            x = np.array([features(ksz, maps.field_deg) for ksz in maps.ksz_maps])
            r2 = cross_validated_r2(x, maps.tau)
            print(f"{geometry:6}{name} test: R² = {r2:.3f}")
            passed &= (r2 < NO_LEAK_R2) == (geometry == "sky")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
