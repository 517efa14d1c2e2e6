"""The server's records. Each has the fields of its message in the API, where they are explained.

Ranges are (low, high), enums are short names such as "running", and specs are dictionaries.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeAlias

from ._api import Message, short_name

Range: TypeAlias = tuple[float, float]
Spec: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    count: int
    side: int
    field_deg: float
    tau: Range
    tau_convention: str
    simulation: Spec | None = field(repr=False)
    imported: Spec | None = field(repr=False)
    imported_like: Spec | None = field(repr=False)
    observation: Spec | None = field(repr=False)
    parent_job_id: int | None = field(repr=False)
    imported_boxes: int | None = field(repr=False)
    shards: int = field(repr=False)
    bytes: int
    job_id: int
    code_version: str = field(repr=False)
    created: datetime = field(repr=False)
    device: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Prior:
    """What a model's training maps span. Its error bars are conditional on this."""

    tau: Range
    zbar: Range | None
    alpha: Range | None
    k0: Range | None
    b0: float | None
    cosmology: Spec | None
    redshift: Range | None
    experiment: str | None


@dataclass(frozen=True, kw_only=True)
class LeakTests:
    """How well position in a map tells τ, which on a real sky it does not."""

    maps: int
    grid_r2: float
    ring_r2: float
    leaks: bool


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    version: int
    aliases: list[str]
    side: int
    field_deg: float
    geometry: str | None
    validation_rmse: float
    training: Spec = field(repr=False)
    prior: Prior = field(repr=False)
    tau_convention: str = field(repr=False)
    training_maps: int
    validation_maps: int = field(repr=False)
    test_maps: int = field(repr=False)
    calibration_maps: int | None = field(repr=False)
    leak_tests: LeakTests | None = field(repr=False)
    best_epoch: int = field(repr=False)
    log_evidence: float = field(repr=False)
    bf16_shift: float | None = field(repr=False)
    imported: bool = field(repr=False)
    job_id: int
    code_version: str = field(repr=False)
    created: datetime = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Epoch:
    epoch: int
    training_loss: float
    validation_loss: float
    learning_rate: float
    log_evidence: float | None
    noise: float | None


@dataclass(frozen=True, kw_only=True)
class Trial:
    number: int
    state: str
    settings: dict[str, str]
    epochs: int
    best_epoch: int | None
    validation_loss: float | None
    log_evidence: float | None


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """The trials are best first, and the model is the first one's."""

    model: Model
    trials: list[Trial]


@dataclass(frozen=True, kw_only=True)
class Metrics:
    mae: float | None
    rmse: float | None
    bias: float | None
    r2: float | None
    pearson_r: float | None
    chi2: float | None
    mean_sigma: float | None
    coverage_68: float | None
    coverage_95: float | None
    nll: float | None


@dataclass(frozen=True, kw_only=True)
class TauBin:
    tau: Range
    n: int
    metrics: Metrics
    errors: Metrics


@dataclass(frozen=True, kw_only=True)
class Evaluation(Metrics):
    model: str
    model_version: int
    dataset: str
    n: int
    calibrated: bool | None
    excluded: int
    out_of_distribution: int
    model_geometry: str | None
    dataset_geometry: str | None
    model_leaks: bool
    leak_tests: LeakTests | None
    errors: Metrics | None = field(repr=False)
    by_tau: list[TauBin] = field(repr=False)
    job_id: int | None


@dataclass(frozen=True, kw_only=True)
class Progress:
    done: int
    total: int
    unit: str
    seconds_left: float | None
    activity: str | None


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    id: int
    state: str
    priority: int
    executor: str | None
    progress: Progress
    error: str | None
    spec: Spec = field(repr=False)
    result: Dataset | Model | Sweep | Evaluation | None = field(repr=False)
    created: datetime = field(repr=False)
    started: datetime | None = field(repr=False)
    finished: datetime | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    memory_bytes: int
    disk_bytes: int
    tasks: int
    device: str
    gpu_memory_bytes: int


@dataclass(frozen=True, kw_only=True)
class Status:
    version: str
    started: datetime
    device: str
    cores: int
    memory_bytes: int
    gpu_memory_bytes: int
    free_disk_bytes: int
    queued_jobs: int
    running_jobs: int
    datasets: int
    models: int


_RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Dataset,
        Prior,
        LeakTests,
        Model,
        Epoch,
        Trial,
        Sweep,
        Metrics,
        TauBin,
        Evaluation,
        Progress,
        Estimate,
    )
} | {"Job": JobStatus, "GetStatusResponse": Status}


def _value(found: Message, key: Any) -> Any:
    value = getattr(found, key.name)
    if key.has_presence and not found.HasField(key.name):
        return None
    if key.enum_type:
        named = key.enum_type.values_by_number.get(value)
        return short_name(named) if value and named else None
    if key.message_type and key.message_type.GetOptions().map_entry:
        return dict(sorted(value.items()))
    if hasattr(value, "extend"):
        return [record(item) if key.message_type else item for item in value]
    return record(value) if key.message_type else value


def record(found: Message) -> Any:
    kind = found.DESCRIPTOR.name
    if kind == "Range":
        return found.low, found.high
    if kind == "Timestamp":
        return datetime.fromtimestamp(found.seconds + found.nanos / 1e9, UTC)
    if kind == "JobResult":
        return next((record(result) for _, result in found.ListFields()), None)
    fields = {key.name: _value(found, key) for key in found.DESCRIPTOR.fields}
    if kind in _RECORDS:
        return _RECORDS[kind](**fields)
    return {key: value for key, value in fields.items() if value is not None}


def name_of(thing: str | Dataset | Model) -> str:
    """A model's record means that very version."""
    if isinstance(thing, Model):
        return f"{thing.name}:{thing.version}"
    return thing.name if isinstance(thing, Dataset) else thing
