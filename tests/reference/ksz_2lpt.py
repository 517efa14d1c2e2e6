"""Compares full-size maps in the paper geometry with five runs of ksz_2lpt. Needs 17 GiB."""

import sys

import ksztau
import numpy as np
from on_server import dataset

# zbar, alpha, k0, std z_re and five band powers in µK², from the logs that Robert Pearce
# publishes in RobertxPearce/reionization-emulator.
RUNS = [
    (8.026353, 0.123569, 0.361813, 1.384075, (1.5867, 1.5672, 1.2538, 1.0929, 1.0992)),
    (8.276313, 0.658593, 1.319570, 1.211900, (1.8539, 1.6272, 1.2399, 0.9982, 0.9754)),
    (8.481533, 0.569787, 0.369425, 0.936706, (1.8609, 1.3841, 0.9771, 0.7598, 0.7292)),
    (8.802202, 0.151896, 1.349346, 1.467863, (1.9155, 1.8864, 1.5683, 1.3263, 1.3183)),
    (7.723515, 0.194290, 1.111912, 1.431428, (1.6826, 1.6074, 1.3103, 1.1172, 1.1359)),
]
EDGES = np.linspace(1003, 11303, 6)


def band_powers(ksz, field_deg):
    """Those logs' estimator: the mean C_ℓ of a band, times ℓ(ℓ+1)/2π at its centre."""
    n, field = len(ksz), np.radians(field_deg)
    taper = np.outer(np.hanning(n), np.hanning(n))
    modes = np.fft.fft2((ksz - ksz.mean()) * 2.7255e6 * taper)
    power = np.abs(modes) ** 2 * (field / n) ** 2 / np.sum(taper**2)
    axis = 2 * np.pi * np.fft.fftfreq(n, field / n)
    band = np.digitize(np.hypot(axis[:, None], axis), EDGES)
    centres = (EDGES[1:] + EDGES[:-1]) / 2
    return [power[band == b + 1].mean() * c * (c + 1) / (2 * np.pi) for b, c in enumerate(centres)]


def main():
    client = ksztau.connect()
    spreads, powers = [], []
    for seed, (zbar, alpha, k0, zre_std, published) in enumerate(RUNS):
        options = {"zbar": zbar, "alpha": alpha, "k0": k0, "seed": seed}
        made = dataset(
            client, f"ksz-2lpt-{seed}", preset="full", geometry="paper", count=1, **options
        )
        maps = client.read_dataset(made)
        spreads.append(maps.zre_std[0] / zre_std)
        powers.append(np.divide(band_powers(maps.ksz_maps[0], maps.field_deg), published))
    mean_powers = np.mean(powers, axis=0)
    print("std z_re, ours over theirs:", np.round(spreads, 4))
    print("band powers, mean of ours over theirs:", np.round(mean_powers, 3))
    passed = np.allclose(spreads, 1, rtol=0, atol=0.005) and np.allclose(mean_powers, 1, 0, 0.12)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
