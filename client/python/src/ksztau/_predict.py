"""τ ± σ from maps."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._api import Message, message
from ._channel import Channel
from ._errors import InvalidInput, MapWarning
from ._records import Prior, record
from ._sky import BYTES_PER_MESSAGE, Patches, Sky

_LEAK = "The model learnt from a geometry that leaks τ: σ is too small for a real sky."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prediction:
    """For one map, numbers. For a stack, arrays with an entry for each map.

    A map that is unlike the model's training maps is `refused`, with a `reason`, and its
    numbers are NaN unless they were forced.
    """

    tau: Any
    sigma: Any
    sigma_model: Any
    sigma_noise: Any
    interval_68: Any
    interval_95: Any
    near_edge: Any
    refused: Any
    reason: Any
    model: str
    model_version: int
    prior: Prior
    geometry: str | None
    tau_convention: str
    assumptions: str
    model_leaks: bool

    def __repr__(self) -> str:
        shown = 10
        columns = (self.tau, self.sigma, self.near_edge, self.reason)
        lines = [
            (f"τ = {tau:.4f} ± {sigma:.4f}" if np.isfinite(tau) else "no τ")
            + (f": {reason}" if reason else ", near or past the prior's edge" if edge else "")
            for tau, sigma, edge, reason in zip(
                *(np.ravel(c)[:shown] for c in columns), strict=True
            )
        ]
        if np.size(self.tau) > shown:
            lines.append(f"... of {np.size(self.tau)} maps")
        lines.append(f"Model {self.model}:{self.model_version}. {self.assumptions}")
        return "\n".join(lines + [_LEAK] * self.model_leaks)


def _batches(patches: Patches) -> Iterator[dict[str, Any]]:
    """The fields of each request that describe its maps."""
    shared: Sky | None = None
    batch: list[bytes] = []
    first = 0
    for sky, pixels in patches:
        if shared and (sky != shared or len(batch) * len(pixels) >= BYTES_PER_MESSAGE):
            yield vars(shared) | {"pixels": b"".join(batch), "first_index": first}
            first += len(batch)
            batch = []
        shared = sky
        batch.append(pixels)
    if shared is None:
        raise InvalidInput("there are no maps")
    yield vars(shared) | {"pixels": b"".join(batch), "first_index": first}


def _columns(found: list[Message]) -> dict[str, Any]:
    def numbers(key: str) -> list[float]:
        return [getattr(one, key) if one.HasField("tau") else np.nan for one in found]

    def intervals(key: str) -> list[Any]:
        return [
            record(getattr(one, key)) if one.HasField("tau") else (np.nan,) * 2 for one in found
        ]

    return {
        **{key: numbers(key) for key in ("tau", "sigma", "sigma_model", "sigma_noise")},
        **{key: intervals(key) for key in ("interval_68", "interval_95")},
        "near_edge": [one.near_edge for one in found],
        "refused": [one.HasField("reason") for one in found],
        "reason": [one.reason for one in found],
    }


def predict(
    channel: Channel, patches: Patches, model: str, force: bool, timeout: float | None
) -> Prediction:
    batches = _batches(patches)
    response = channel.call("Predict", timeout, model=model, force=force, **next(batches))
    # All maps get one version, even if another is trained meanwhile.
    model = f"{response.model}:{response.model_version}"
    found: list[Message] = list(response.predictions)
    requests = (message("PredictRequest", model=model, force=force, **one) for one in batches)
    for further in channel.calls("Predict", requests, timeout):
        found += further.predictions
    refused = [one for one in found if one.HasField("reason")]
    if refused:
        warnings.warn(
            f"{len(refused)} of {len(found)} maps are unlike the model's training maps; "
            f"map {refused[0].index}: {refused[0].reason}",
            MapWarning,
            stacklevel=3,
        )
    columns: dict[str, Any] = {
        key: values[0] if patches.single else np.array(values)
        for key, values in _columns(found).items()
    }
    del response.predictions[:]
    about = record(response)
    del about["predictions"]
    return Prediction(**columns, **({"geometry": None} | about))
