"""What can go wrong."""


class Error(Exception):
    """The base of all that ksztau raises."""


class InvalidInput(Error, ValueError):
    """A bad value, map or file."""


class NotFound(Error, LookupError):
    """No such dataset, model, alias or job."""


class AlreadyExists(Error):
    """The name is taken."""


class WrongState(Error):
    """Something is not ready, has already ended, or is still needed."""


class Exhausted(Error):
    """The server lacks the memory, the disk, or room in a queue."""


class Unreachable(Error, ConnectionError):
    """The server cannot be reached, or refuses the token."""


class DeadlineExceeded(Error, TimeoutError):
    """The timeout has passed."""


class JobFailed(Error):
    """The job failed, or was cancelled."""


class MapWarning(UserWarning):
    """A map is unlike the model's, or only a part of it is used."""
