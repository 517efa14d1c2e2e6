"""Infers the CMB optical depth τ from kSZ maps, through a ksztau server.

>>> import ksztau
>>> ksztau.connect().predict(maps, units="uK", field_deg=16.29)
"""

from ._client import Client, connect
from ._errors import (
    AlreadyExists,
    DeadlineExceeded,
    Error,
    Exhausted,
    InvalidInput,
    JobFailed,
    MapWarning,
    NotFound,
    Unreachable,
    WrongState,
)
from ._job import Job
from ._maps import Maps, Scores
from ._predict import Prediction
from ._records import (
    Dataset,
    Epoch,
    Estimate,
    Evaluation,
    JobStatus,
    LeakTests,
    Metrics,
    Model,
    Prior,
    Progress,
    Status,
    Sweep,
    TauBin,
    Trial,
)

__all__ = [
    "AlreadyExists",
    "Client",
    "Dataset",
    "DeadlineExceeded",
    "Epoch",
    "Error",
    "Estimate",
    "Evaluation",
    "Exhausted",
    "InvalidInput",
    "Job",
    "JobFailed",
    "JobStatus",
    "LeakTests",
    "MapWarning",
    "Maps",
    "Metrics",
    "Model",
    "NotFound",
    "Prediction",
    "Prior",
    "Progress",
    "Scores",
    "Status",
    "Sweep",
    "TauBin",
    "Trial",
    "Unreachable",
    "WrongState",
    "connect",
]
