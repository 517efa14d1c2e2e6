"""The server as a Python object."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack, cast

from numpy.typing import ArrayLike

from . import _maps, _predict, _specs, _transfer
from ._api import choice, message
from ._channel import Channel, default_file
from ._errors import InvalidInput
from ._job import Job
from ._records import (
    Dataset,
    Estimate,
    Evaluation,
    JobStatus,
    Model,
    Status,
    Sweep,
    name_of,
    record,
)
from ._sky import Patches
from ._specs import Setting, Span

File: TypeAlias = str | os.PathLike[str]


class Queueing(TypedDict, total=False):
    executor: str
    priority: int
    request_id: str


class Training(Queueing, total=False):
    calibration: str | Dataset
    recipe: str
    settings: Mapping[str, Setting]
    seed: int
    weights: File


class Simulation(Queueing, total=False):
    preset: str
    count: int
    seed: int
    maps_per_box: int
    grid: int | tuple[int, int, int]
    box: float
    zbar: Span
    alpha: Span
    k0: Span
    b0: float
    redshift: tuple[float, float]
    geometry: str
    tau_convention: str
    cosmology: Mapping[str, float]
    power: ArrayLike
    parameters: ArrayLike


class Observing(Queueing, total=False):
    experiment: str
    noise: ArrayLike
    beam: float
    late_ksz: Span
    foregrounds: Span
    seed: int


def _require_known(options: Mapping[str, Any], kind: Any) -> None:
    for key in options.keys() - kind.__optional_keys__:
        raise InvalidInput(
            f"there is no option {key}; there are {', '.join(sorted(kind.__optional_keys__))}"
        )


def _simulation(name: str, options: Simulation) -> dict[str, Any]:
    _require_known(options, Simulation)
    given: Mapping[str, Any] = options
    return {
        "name": name,
        **{key: given.get(key) for key in ("preset", "count", "seed", "maps_per_box", "b0")},
        **{key: _specs.span(key, given.get(key)) for key in ("zbar", "alpha", "k0", "redshift")},
        "grid": _specs.grid(options.get("grid")),
        "box_mpc_h": options.get("box"),
        "geometry": choice("Geometry", "geometry", options.get("geometry")),
        "tau_convention": choice("TauConvention", "tau_convention", options.get("tau_convention")),
        "cosmology": dict(options.get("cosmology") or {}),
        "power": _specs.table("power", options.get("power"), "k", "power"),
        "parameters": _specs.table("parameters", options.get("parameters"), "zbar", "alpha", "k0"),
    }


def _training(name: str, dataset: str | Dataset, options: Training) -> dict[str, Any]:
    _require_known(options, Training)
    weights = options.get("weights")
    calibration = options.get("calibration")
    return {
        "name": name,
        "dataset": name_of(dataset),
        "calibration": None if calibration is None else name_of(calibration),
        "recipe": options.get("recipe"),
        "settings": {k: _specs.setting(v) for k, v in (options.get("settings") or {}).items()},
        "seed": options.get("seed"),
        "weights": None if weights is None else {"source": os.fspath(weights)},
    }


def connect(connection: File | None = None) -> "Client":
    """With a server's client.toml: by default $KSZTAU_CONNECTION, or else the local server's."""
    client = Client(Channel(default_file() if connection is None else Path(connection)))
    client.status()
    return client


class Client:
    """From `connect`. Threads may share it, and it can be pickled for other processes."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def __repr__(self) -> str:
        return f"ksztau.connect({str(self._channel.file)!r})"

    def status(self) -> Status:
        return cast(Status, record(self._channel.call("GetStatus")))

    def predict(
        self,
        maps: Any,
        *,
        units: str | None = None,
        field_deg: float | None = None,
        model: str | Model = "",
        force: bool = False,
        timeout: float | None = None,
    ) -> _predict.Prediction:
        """τ ± σ for one map (H, W), or for a stack or an iterable of them.

        `units` is "uK", "K" or "dT/T". A pixell map gives its own field, and an astropy Quantity
        its units. `force` gives τ even for a map that is unlike the training maps. `timeout` is in
        seconds, for each message of about 2 MiB.
        """
        return _predict.predict(
            self._channel, Patches(maps, units, field_deg), name_of(model), force, timeout
        )

    def simulate(self, name: str, **options: Unpack[Simulation]) -> Job[Dataset]:
        """The options are those of `ksztau simulate`. A range is (low, high)."""
        return self._submit({"simulate": _simulation(name, options)}, options)

    def estimate(self, **options: Unpack[Simulation]) -> Estimate:
        """Checks a simulation's options, and gives its memory and disk."""
        spec = {"simulate": _simulation(os.urandom(16).hex(), options)}
        return cast(Estimate, record(self._request(spec, options, dry_run=True).estimate))

    def observe(
        self, name: str, dataset: str | Dataset, **options: Unpack[Observing]
    ) -> Job[Dataset]:
        """The options are those of `ksztau observe`. `noise` is rows of (ell, power)."""
        _require_known(options, Observing)
        spec = {
            "name": name,
            "dataset": name_of(dataset),
            "experiment": options.get("experiment"),
            "noise": _specs.table("noise", options.get("noise"), "ell", "power"),
            "beam_arcmin": options.get("beam"),
            "late_ksz": _specs.span("late_ksz", options.get("late_ksz")),
            "foregrounds": _specs.span("foregrounds", options.get("foregrounds")),
            "seed": options.get("seed"),
        }
        return self._submit({"observe": spec}, options)

    def train(self, name: str, dataset: str | Dataset, **options: Unpack[Training]) -> Job[Model]:
        """A name that exists gets a new version. `settings` change the recipe's."""
        training = _training(name, dataset, options)
        return self._submit_learning({"train": training}, training, options)

    def sweep(
        self,
        name: str,
        dataset: str | Dataset,
        *,
        trials: int,
        space: Mapping[str, Mapping[str, Any]] | None = None,
        prune_after: int | None = None,
        keep: float | None = None,
        **options: Unpack[Training],
    ) -> Job[Sweep]:
        """A space is such as {"lr": {"log": (1e-4, 1e-2)}}, and by default the recipe's."""
        training = _training(name, dataset, options)
        axes = [_specs.axis(setting, values) for setting, values in (space or {}).items()]
        sweep = {
            "training": training,
            "space": axes,
            "trials": trials,
            "prune_after": prune_after,
            "keep": keep,
        }
        return self._submit_learning({"sweep": sweep}, training, options)

    def evaluate(
        self, model: str | Model, dataset: str | Dataset = "", **options: Unpack[Queueing]
    ) -> Job[Evaluation]:
        """By default on the model's own test split."""
        _require_known(options, Queueing)
        return self._submit(
            {"evaluate": {"model": name_of(model), "dataset": name_of(dataset)}}, options
        )

    def job(self, id: int) -> Job[Any]:
        return Job(self._channel, self._channel.call("GetJob", id=id).job.id)

    def jobs(self, limit: int = 50, before: int | None = None) -> list[JobStatus]:
        """Up to 1000, newest first, and older than the job `before`."""
        return [
            record(job)
            for job in self._channel.call("ListJobs", limit=limit, before_id=before).jobs
        ]

    def dataset(self, name: str) -> Dataset:
        return cast(Dataset, record(self._channel.call("GetDataset", name=name).dataset))

    def datasets(self) -> list[Dataset]:
        return [
            record(one) for page in self._channel.pages("ListDatasets") for one in page.datasets
        ]

    def read_dataset(
        self,
        dataset: str | Dataset,
        *,
        limit: int | None = None,
        pixels: bool = True,
        bands: bool | ArrayLike = False,
    ) -> _maps.Maps:
        """All maps, or the first `limit`. `bands` adds band powers: True, or the edges in ℓ."""
        if limit is not None and limit < 1:
            raise InvalidInput(f"the limit must be at least 1, not {limit}")
        found = self.dataset(name_of(dataset))
        batches = _maps.read_batches(self._channel, found, pixels, bands)
        return _maps.gather(batches, min(found.count, limit or found.count))

    def iter_dataset(
        self, dataset: str | Dataset, *, pixels: bool = True, bands: bool | ArrayLike = False
    ) -> Iterator[_maps.Maps]:
        """As `read_dataset`, a few maps at a time, for datasets larger than memory."""
        return _maps.read_batches(self._channel, self.dataset(name_of(dataset)), pixels, bands)

    def import_dataset(
        self,
        name: str,
        maps: Any,
        tau: ArrayLike,
        *,
        units: str | None = None,
        field_deg: float | None = None,
        seed: ArrayLike | None = None,
        tau_convention: str | None = None,
        geometry: str | None = None,
        like: str | Dataset | None = None,
    ) -> Dataset:
        """`maps` are as for `predict`. Those of one box should share a `seed`.

        `like` is a dataset that was simulated as these maps were, whose prior they take.
        """
        requests = _maps.import_requests(
            Patches(maps, units, field_deg),
            tau,
            seed,
            name=name,
            source="Python",
            like=None if like is None else name_of(like),
            tau_convention=choice("TauConvention", "tau_convention", tau_convention),
            geometry=choice("Geometry", "geometry", geometry),
        )
        poison = message("ImportDatasetRequest", maps=[{}])
        return cast(Dataset, record(self._channel.send("ImportDataset", requests, poison).dataset))

    def delete_dataset(self, dataset: str | Dataset) -> None:
        self._channel.call("DeleteDataset", name=name_of(dataset))

    def model(self, name: str = "") -> Model:
        """NAME for the latest version, NAME:VERSION, or an alias."""
        return cast(Model, record(self._channel.call("GetModel", model=name).model))

    def models(self) -> list[Model]:
        return [record(one) for page in self._channel.pages("ListModels") for one in page.models]

    def export_model(self, model: str | Model, file: File, *, overwrite: bool = False) -> None:
        _transfer.export_model(self._channel, name_of(model), Path(file).expanduser(), overwrite)

    def import_model(self, name: str, file: File) -> Model:
        return cast(
            Model,
            record(_transfer.import_model(self._channel, name, Path(file).expanduser()).model),
        )

    def set_alias(self, alias: str, model: str | Model) -> None:
        """The alias "default" is the model that is used when none is named."""
        self._channel.call("SetAlias", alias=alias, model=name_of(self.model(name_of(model))))

    def remove_alias(self, alias: str) -> None:
        self._channel.call("SetAlias", alias=alias)

    def delete_model(self, model: str | Model) -> None:
        self._channel.call("DeleteModel", model=name_of(model))

    def _submit_learning(
        self, spec: dict[str, Any], training: dict[str, Any], options: Queueing
    ) -> Job[Any]:
        # A dry run finds mistakes before any download, and says which weights the recipe wants.
        complete = self._request(spec, options, dry_run=True).job.spec
        wanted = complete.sweep.training if "sweep" in spec else complete.train
        if wanted.HasField("weights"):
            training["weights"] = _transfer.send_weights(self._channel, wanted.weights.source)
        return self._submit(spec, options)

    def _submit(self, spec: dict[str, Any], options: Queueing) -> Job[Any]:
        return Job(self._channel, self._request(spec, options, dry_run=False).job.id)

    def _request(self, spec: dict[str, Any], options: Queueing, *, dry_run: bool) -> Any:
        return self._channel.call(
            "SubmitJob",
            spec=spec,
            dry_run=dry_run,
            executor=choice("Executor", "executor", options.get("executor")),
            priority=options.get("priority"),
            request_id=options.get("request_id"),
        )
