from . import schema


class SandbarError(Exception):
    """`code` is the server's, also where no subclass stands for it. `offset` says where to continue."""

    def __init__(self, error: schema.Error) -> None:
        super().__init__(error)
        self.code = error["code"]
        self.message = error["message"]
        self.offset = error.get("offset")
        self.retry_after_s = error.get("retry_after_s")

    def __str__(self) -> str:
        return self.message


class InvalidRequestError(SandbarError):
    pass


class UnauthorizedError(SandbarError):
    pass


class ForbiddenError(SandbarError):
    pass


class NotFoundError(SandbarError):
    pass


class ConflictError(SandbarError):
    pass


class GoneError(SandbarError):
    """The sandbox has expired, or retention has dropped the output before `offset`."""


class PreconditionFailedError(SandbarError):
    pass


class LimitReachedError(SandbarError):
    pass


class UnavailableError(SandbarError):
    """The server stayed away. A change may or may not have been made."""


class ProcessLostError(SandbarError):
    """The process has no exit code, because its sandbox ended first."""

    def __init__(self, process: schema.Process) -> None:
        super().__init__({"code": "process_lost", "message": f"process {process['id']} was lost: {process['reason']}"})
        self.process = process
        self.args = (process,)  # for pickle


_CLASSES = {
    "invalid_request": InvalidRequestError,
    "unauthorized": UnauthorizedError,
    "forbidden": ForbiddenError,
    "not_found": NotFoundError,
    "conflict": ConflictError,
    "gone": GoneError,
    "precondition_failed": PreconditionFailedError,
    "limit_reached": LimitReachedError,
    "unavailable": UnavailableError,
    "timeout": UnavailableError,
}


def error_from(error: schema.Error) -> SandbarError:
    return _CLASSES.get(error["code"], SandbarError)(error)


def failure(code: str, message: str) -> SandbarError:
    return error_from({"code": code, "message": message})
