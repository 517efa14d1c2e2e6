"""What the checks of a model share: its scores, paired differences, and maps that it must stop."""

import re
from pathlib import Path

import numpy as np
from scipy.fft import dctn, idctn

UK = 1e-6 / 2.7255


def score(client, model, maps):
    """Prints an evaluation, and gives it with each map's scores."""
    job = client.evaluate(model, maps)
    found = job.wait()
    errors = found.errors
    print(
        f"{found.model:18} RMSE {found.rmse:.5f} ± {errors.rmse:.5f}, "
        f"χ²/N {found.chi2 / found.n:.2f} ± {errors.chi2 / found.n:.2f}, "
        f"coverage {found.coverage_68:.1%} ± {errors.coverage_68:.1%} "
        f"and {found.coverage_95:.1%} ± {errors.coverage_95:.1%}, calibrated: {found.calibrated}"
    )
    return found, job.scores()


def rmse_gain(ours, other, maps_per_box=1):
    """How far our RMSE is below the other's on the same maps, and the error of that."""
    squares = [(one.tau - one.true_tau) ** 2 for one in (other, ours)]
    gains = (squares[0] - squares[1]) / sum(np.sqrt(one.mean()) for one in squares)
    by_box = gains.reshape(-1, maps_per_box).mean(1)
    return by_box.mean(), by_box.std(ddof=1) / np.sqrt(len(by_box))


def _multipoles(side, field_deg):
    index = np.arange(side)
    return 180 / field_deg * np.hypot(index[:, None], index).clip(1)


def smoothed(maps, field_deg, fwhm_arcmin):
    ell = _multipoles(maps.shape[-1], field_deg)
    beam = np.exp(-((ell * np.radians(fwhm_arcmin / 60)) ** 2) / (16 * np.log(2)))
    return (idctn(beam * dctn(one)) for one in maps)


def stops_all(predict, changes):
    """Prints the share that is stopped for each pair of a name and maps."""
    passed = True
    for name, maps in changes:
        stopped = predict(maps).refused.mean()
        print(f"{name:24} {stopped:6.1%} stopped")
        passed &= stopped >= 0.98
    return passed


def gross_changes(maps, field_deg):
    """Pairs of a name and the maps so changed."""
    side = maps.shape[-1]
    ell = _multipoles(side, field_deg)
    random = np.random.default_rng(1)

    text = (Path(__file__).parents[2] / "core/cosmo/planck2018_cmb.inc").read_text()
    table = np.array(re.findall(r"{(.*), (.*)}", text), float)
    cmb = np.sqrt(2 * np.pi * np.interp(ell, *table.T)) / ell / np.radians(field_deg / side) * UK
    for factor in 2.7255, 1e6:
        yield f"times {factor:.2g}", (one * factor for one in maps)
        yield f"over {factor:.2g}", (one / factor for one in maps)
    yield "white noise", (random.normal(0, one.std(), one.shape) for one in maps)
    yield "a constant", (np.full_like(one, UK) for one in maps)
    yield (
        "with the CMB",
        (one + idctn(cmb * random.standard_normal(one.shape), norm="ortho") for one in maps),
    )
    yield "a beam of 10′", smoothed(maps, field_deg, 10)
