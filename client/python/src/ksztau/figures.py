"""Figures of datasets, training and evaluations.

Each draws on `ax`, or on a new figure, and returns the figure.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ._errors import InvalidInput
from ._maps import Maps, Numbers, Scores
from ._records import Epoch, Sweep

_MICROKELVIN = 2.7255e6
_MAX_CURVES = 200
_Value = TypeVar("_Value")


def _axes(ax: Axes | None, width: float = 5.6) -> tuple[Figure, Axes]:
    if ax is None:
        return plt.subplots(figsize=(width, 4.4), layout="constrained")
    return cast(Figure, ax.figure), ax


def _needed(value: _Value | None, how: str) -> _Value:
    if value is None:
        raise InvalidInput(f"this figure needs {how}")
    return value


def _curves_by_tau(ax: Axes, x: Numbers, curves: Numbers, tau: Numbers) -> None:
    shown = slice(None, None, math.ceil(len(tau) / _MAX_CURVES))
    lines = LineCollection(
        [np.column_stack([x, y]) for y in curves[shown]],
        array=tau[shown],
        linewidths=0.8,
        alpha=0.7,
    )
    ax.add_collection(lines)
    ax.autoscale_view()
    ax.figure.colorbar(lines, ax=ax, label="τ")


def sky_map(maps: Maps, index: int = 0, ax: Axes | None = None) -> Figure:
    """One map in µK."""
    pixels = _needed(maps.ksz_maps, "the maps' pixels")[index] * _MICROKELVIN
    figure, ax = _axes(ax)
    half, limit = maps.field_deg / 2, float(np.quantile(np.abs(pixels), 0.999))
    image = ax.imshow(
        pixels, "RdBu_r", origin="lower", extent=(-half, half, -half, half), vmin=-limit, vmax=limit
    )
    figure.colorbar(image, ax=ax, label="ΔT (µK)")
    ax.set(xlabel="degrees", ylabel="degrees", title=f"τ = {maps.tau[index]:.4f}")
    return figure


def band_powers(maps: Maps, ax: Axes | None = None) -> Figure:
    """The spectra of up to 200 maps, coloured by τ."""
    edges = _needed(maps.band_edges, "maps read with bands=True")
    powers = _needed(maps.band_powers, "maps read with bands=True")
    figure, ax = _axes(ax)
    ax.set(xscale="log", yscale="log", xlabel="ℓ", ylabel="ℓ(ℓ+1)$C_\\ell$/2π (µK²)")
    _curves_by_tau(ax, (edges[:-1] + edges[1:]) / 2, powers, maps.tau)
    return figure


def ionization_history(maps: Maps, ax: Axes | None = None) -> Figure:
    """The ionized share of the volume, for up to 200 maps, coloured by τ."""
    ionized = _needed(maps.ionized_by_volume, "simulated maps")
    redshift = _needed(maps.redshift, "simulated maps")
    figure, ax = _axes(ax)
    _curves_by_tau(ax, redshift, ionized, maps.tau)
    start, end = redshift[ionized.min(0) > 0.999], redshift[ionized.max(0) > 0.005]
    ax.set(
        xlim=(start.max(initial=0), end.max(initial=0) + 0.5),
        xlabel="redshift",
        ylabel="ionized fraction by volume",
    )
    return figure


def loss_curves(
    curve: Sequence[Epoch], best_epoch: int | None = None, ax: Axes | None = None
) -> Figure:
    """From `Job.curve`."""
    figure, ax = _axes(ax)
    epochs = [one.epoch for one in curve]
    ax.plot(epochs, [one.training_loss for one in curve], label="training")
    ax.plot(epochs, [one.validation_loss for one in curve], label="validation")
    if best_epoch is not None:
        ax.axvline(best_epoch, color="grey", linestyle=":", label="the epoch kept")
    ax.set(xlabel="epoch", ylabel="mean squared error / variance of τ", yscale="log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend()
    return figure


def predicted_against_true(scores: Scores, ax: Axes | None = None) -> Figure:
    """From `Job.scores`, with error bars of one σ."""
    figure, ax = _axes(ax, width=4.8)
    faintness = min(1, 10 / math.sqrt(len(scores.tau)))
    ax.errorbar(
        scores.true_tau,
        scores.tau,
        scores.sigma,
        fmt="o",
        markersize=3,
        elinewidth=0.6,
        alpha=faintness,
    )
    ends = (min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1]))
    ax.plot(ends, ends, color="black", linestyle="--", linewidth=1)
    errors = scores.tau - scores.true_tau
    summary = (
        f"{len(errors)} maps\nRMSE {np.sqrt(np.mean(errors**2)):.4f}\n"
        f"χ²/N {np.mean((errors / scores.sigma) ** 2):.2f}"
    )
    ax.text(0.04, 0.96, summary, transform=ax.transAxes, verticalalignment="top")
    ax.locator_params(nbins=5)
    ax.set(xlim=ends, ylim=ends, aspect="equal", xlabel="true τ", ylabel="predicted τ ± σ")
    return figure


def coverage(scores: Scores, ax: Axes | None = None) -> Figure:
    """How often each central interval holds the true τ. Above the diagonal, σ is too wide."""
    figure, ax = _axes(ax, width=4.8)
    sigmas = np.sort(np.abs(scores.tau - scores.true_tau) / scores.sigma)
    levels = np.linspace(0, 1, 201)
    spread = 2 * np.sqrt(levels * (1 - levels) / len(sigmas))
    ax.fill_between(
        levels,
        levels - spread,
        levels + spread,
        color="0.88",
        label="95% of samples, if σ is exact",
    )
    ax.plot(levels, levels, color="black", linestyle="--", linewidth=1)
    stated = [0, *(math.erf(one / math.sqrt(2)) for one in sigmas), 1]
    ax.step(stated, [*np.linspace(0, 1, len(sigmas) + 1), 1], where="post", label="measured")
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        aspect="equal",
        xlabel="the interval's stated level",
        ylabel="share of maps inside",
    )
    ax.legend(loc="lower right")
    return figure


def _axis_values(texts: list[str]) -> list[Any]:
    try:
        return [sum(map(float, text.split(","))) for text in texts]
    except ValueError:
        return texts


def sweep(found: Sweep) -> Figure:
    """Each trial's score against each setting that was tried. A list of widths is summed."""
    trials = [trial for trial in found.trials if trial.state != "diverged"]
    online = trials[0].log_evidence is not None
    score = np.array([trial.log_evidence if online else trial.validation_loss for trial in trials])
    pruned = np.array([trial.state == "pruned" for trial in trials])
    names = list(trials[0].settings) or ["trial"]
    figure, axes = plt.subplots(
        1,
        len(names),
        figsize=(1.5 + 2.4 * len(names), 3.4),
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for ax, name in zip(axes[0], names, strict=True):
        texts = [trial.settings.get(name, str(trial.number)) for trial in trials]
        x = np.array(_axis_values(texts))
        ax.scatter(x[~pruned], score[~pruned], label="finished")
        if pruned.any():
            ax.scatter(
                x[pruned], score[pruned], facecolors="none", edgecolors="grey", label="pruned"
            )
        ax.scatter(x[:1], score[:1], s=160, marker="*", color="tab:red", label="best")
        ax.set_xlabel(f"{name}, summed" if x.dtype.kind == "f" and "," in texts[0] else name)
        if x.dtype.kind == "f" and 0 < 30 * x.min() < x.max():
            ax.set_xscale("log")
            ax.tick_params(axis="x", which="minor", labelbottom=False)
        elif x.dtype.kind == "f":
            ax.locator_params(axis="x", nbins=4)
    axes[0, 0].set_ylabel("log evidence" if online else "validation loss")
    diverged = len(found.trials) - len(trials)
    figure.legend(
        *axes[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=3,
        frameon=False,
        title=f"{diverged} diverged, and are not shown" if diverged else None,
    )
    return figure
