"""Datasets and evaluations as NumPy arrays, in both directions."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._api import Message, message
from ._channel import Channel
from ._errors import InvalidInput
from ._records import Dataset
from ._sky import BYTES_PER_MESSAGE, Patches, same_field

Numbers: TypeAlias = NDArray[np.floating[Any]]

_SIMULATED = ("zbar", "alpha", "k0", "b0", "zre_std", "ionized_by_volume", "ionized_by_mass")
_SHARED = ("field_deg", "redshift", "band_edges")


@dataclass(frozen=True, kw_only=True, eq=False)
class Maps:
    """Maps of a dataset, named as in an exported file. What they lack is None."""

    tau: Numbers
    seed: NDArray[np.uint64]
    field_deg: float
    ksz_maps: Numbers | None = None  # ΔT/T
    zbar: Numbers | None = None
    alpha: Numbers | None = None
    k0: Numbers | None = None
    b0: Numbers | None = None
    zre_std: Numbers | None = None
    redshift: Numbers | None = None
    ionized_by_volume: Numbers | None = None
    ionized_by_mass: Numbers | None = None
    band_edges: Numbers | None = None
    band_powers: Numbers | None = None  # ℓ(ℓ+1)C_ℓ/2π in µK²


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """Each map of an evaluation. `index` is its place in the dataset."""

    index: NDArray[np.int64]
    true_tau: Numbers
    tau: Numbers
    sigma: Numbers
    out_of_distribution: NDArray[np.bool_]


def _columns(rows: Sequence[Message], keys: Iterable[str]) -> dict[str, Any]:
    return {key: np.array([getattr(row, key) for row in rows]) for key in keys}


def read_scores(channel: Channel, job_id: int) -> Scores:
    rows = [
        row for part in channel.stream("ReadPredictions", job_id=job_id) for row in part.predictions
    ]
    return Scores(**_columns(rows, (key.name for key in dataclasses.fields(Scores))))


def read_batches(
    channel: Channel, dataset: Dataset, pixels: bool, bands: bool | ArrayLike
) -> Iterator[Maps]:
    wanted = (
        None if bands is False else {"edges": [] if bands is True else np.ravel(bands).tolist()}
    )
    for part in channel.stream(
        "ReadDataset", name=dataset.name, without_pixels=not pixels, bands=wanted
    ):
        rows = part.maps
        found = _columns(rows, ["tau"])
        found["seed"] = np.array([row.seed for row in rows], np.uint64)
        if pixels:
            flat = np.frombuffer(bytearray().join(row.ksz for row in rows), "<f4")
            found["ksz_maps"] = flat.reshape(-1, dataset.side, dataset.side)
        if dataset.simulation:
            found |= _columns(rows, _SIMULATED) | {"redshift": np.array(part.history_redshifts)}
        if wanted:
            found |= _columns(rows, ["band_powers"]) | {"band_edges": np.array(part.band_edges)}
        yield Maps(field_deg=dataset.field_deg, **found)


def gather(batches: Iterable[Maps], count: int) -> Maps:
    """The first `count` maps, in arrays that are made once."""
    whole: dict[str, Any] = {}
    done = 0
    for batch in batches:
        taken = min(len(batch.tau), count - done)
        for key, values in vars(batch).items():
            if values is None or key in _SHARED:
                whole[key] = values
                continue
            if key not in whole:
                whole[key] = np.empty((count, *values.shape[1:]), values.dtype)
            whole[key][done : done + taken] = values[:taken]
        done += taken
        if done == count:
            break
    return Maps(**whole)


def import_requests(
    patches: Patches, tau: ArrayLike, seed: ArrayLike | None, **spec: Any
) -> Iterator[Message]:
    labels = np.ravel(tau).tolist()
    seeds = [None] * len(labels) if seed is None else np.ravel(seed).tolist()
    if patches.count() not in (None, len(labels)) or len(seeds) != len(labels):
        found = f"{len(seeds)} seeds" if len(seeds) != len(labels) else f"{patches.count()} maps"
        raise InvalidInput(f"there are {found} but {len(labels)} values of τ")
    batch: list[Message] = []
    described = None
    for index, (sky, pixels) in enumerate(patches):
        if described is None:
            described = message(
                "ImportDatasetSpec",
                count=len(labels),
                side=sky.height,
                field_deg=sky.field_deg,
                **spec,
            )
            yield message("ImportDatasetRequest", spec=described)
        if index == len(labels):
            raise InvalidInput(f"there are more maps than the {index} values of τ")
        if not sky.height == sky.width == described.side or not same_field(
            sky.field_deg, described.field_deg
        ):
            raise InvalidInput(
                f"map {index} has {sky.height} × {sky.width} pixels and {sky.field_deg:.4g}°, "
                "but all maps must be square and alike"
            )
        batch.append(
            message(
                "LabelledMap", pixels=pixels, units=sky.units, tau=labels[index], seed=seeds[index]
            )
        )
        if len(batch) * len(pixels) >= BYTES_PER_MESSAGE:
            yield message("ImportDatasetRequest", maps=batch)
            batch = []
    if described is None:
        raise InvalidInput("there are no maps")
    yield message("ImportDatasetRequest", maps=batch)
