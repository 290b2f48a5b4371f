"""Errors that are shown to the operator as one message, without a traceback."""


class LoopError(Exception):
    """Something failed or was refused."""

    exit_code = 1


class UsageError(LoopError):
    """The command line or the settings are wrong."""

    exit_code = 2


class HostUnreachable(LoopError):
    """The connection to a repository's machine is down."""


class FileError(LoopError):
    """A file cannot be read or parsed."""

    def __init__(self, path: object, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path, self.cause, self.line = path, cause, line


class SettingsError(FileError):
    """A settings file cannot be read, or holds an invalid setting."""

    exit_code = 2
