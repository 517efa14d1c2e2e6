"""A job on the server."""

import contextlib
from typing import Generic, TypeVar, cast

from ._channel import Channel
from ._errors import DeadlineExceeded, JobFailed, Unreachable
from ._maps import Scores, read_scores
from ._records import Epoch, JobStatus, record

Result = TypeVar("Result")


class Job(Generic[Result]):
    """It goes on when Python is interrupted or ends. `Client.job` finds it again by its id."""

    def __init__(self, channel: Channel, id: int) -> None:
        self._channel = channel
        self.id = id

    def __repr__(self) -> str:
        return f"Job({self.id})"

    def status(self) -> JobStatus:
        return cast(JobStatus, record(self._channel.call("GetJob", id=self.id).job))

    def wait(self, timeout: float | None = None, *, progress: bool = True) -> Result:
        """Gives the result, or raises JobFailed. `timeout` is in seconds."""
        from tqdm.auto import tqdm

        bar = tqdm(desc=f"job {self.id}", disable=not progress, leave=False, delay=0.5)
        try:
            with contextlib.closing(bar):
                for update in self._channel.stream("WatchJob", timeout, id=self.id):
                    job = record(update.job)
                    bar.total, bar.unit = job.progress.total, f" {job.progress.unit}"
                    waiting = "queued" if job.state == "queued" else ""
                    bar.set_postfix_str(job.progress.activity or waiting, refresh=False)
                    bar.update(job.progress.done - bar.n)
        except DeadlineExceeded:
            raise DeadlineExceeded(
                f"job {self.id} has not ended in {timeout} s, and goes on"
            ) from None
        except Unreachable as error:
            raise Unreachable(f"{error}; job {self.id} goes on whenever it runs") from None
        if job.state == "cancelled":
            raise JobFailed(f"job {self.id} was cancelled")
        if job.state != "succeeded":
            raise JobFailed(f"job {self.id} failed: {job.error}")
        return cast(Result, job.result)

    def cancel(self) -> None:
        """Stops it, or gives up a failed one, and discards what it has made."""
        self._channel.call("CancelJob", id=self.id)

    def retry(self) -> "Job[Result]":
        """A failed job goes on from its finished tasks."""
        self._channel.call("RetryJob", id=self.id)
        return self

    def logs(self) -> str:
        return str(self._channel.call("GetJobLog", id=self.id).text)

    def curve(self) -> list[Epoch]:
        """The epochs so far; of a sweep, the best trial's."""
        return [record(epoch) for epoch in self._channel.call("GetJob", id=self.id).curve]

    def scores(self) -> Scores:
        """Each map's τ and σ, of an evaluation that has succeeded."""
        return read_scores(self._channel, self.id)
