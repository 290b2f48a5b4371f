"""The interface of a forge. Nothing outside this package knows which one is in use."""

from abc import ABC, abstractmethod

from lanes.model.planning.issue import Issue
from lanes.model.pull_request import FailedJob, ForgeComment, PullRequestStatus
from lanes.util.errors import LoopError


class ForgeError(LoopError):
    """A call to the forge failed. It may have taken effect all the same, and a later try may succeed."""

    def __init__(self, message: str, *, retry_at: float = 0) -> None:
        super().__init__(message)
        self.retry_at = retry_at  # when a rate limit ends


class ForgeRefused(ForgeError):
    """The forge refused a call, and will go on doing so until somebody changes a login, a right or a rule."""

    def __init__(self, message: str, *, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # of HTTP

    @property
    def is_about_login(self) -> bool:
        """Whether the login is missing or no longer valid, so that the forge would refuse any other call too."""
        return self.status in (None, 401)


class Forge(ABC):
    """One repository on a code host. Every method may raise ForgeError, and reads all pages of a list."""

    @abstractmethod
    def require_access(self) -> str:
        """Return the login's name. Raise ForgeRefused if it may not push branches and open pull requests."""

    @abstractmethod
    def is_protected(self, branch: str) -> bool:
        """Return whether a rule keeps work from being pushed straight to the branch."""

    @abstractmethod
    def find_pull_request(self, branch: str, mark: str) -> int | None:
        """Return the number of the open pull request from this branch, or of a closed one whose body has `mark`."""

    @abstractmethod
    def open_pull_request(self, branch: str, base: str, title: str, body: str) -> int:
        """Open a pull request, and return its number."""

    @abstractmethod
    def update_pull_request(self, number: int, *, base: str | None = None, body: str | None = None) -> None:
        """Change the branch into which it is to be merged, or its body."""

    @abstractmethod
    def read_pull_request(self, number: int, known: PullRequestStatus | None = None) -> PullRequestStatus:
        """Return its status. Comments and reviews are taken from `known` if the forge shows that none has changed."""

    @abstractmethod
    def read_job_log(self, commit: str, job: FailedJob) -> str:
        """Return the end of a failed job's log as plain text, or "" if the forge has none."""

    @abstractmethod
    def reply(self, number: int, comment: ForgeComment, text: str) -> None:
        """Reply to a comment, in its thread if it has one."""

    @abstractmethod
    def merge(self, number: int, head: str) -> None:
        """Merge it if its head is still `head`, in a way that the repository allows. ForgeRefused says why not."""

    @abstractmethod
    def close(self, number: int) -> None:
        """Close it without a merge."""

    @abstractmethod
    def list_issues(self, label: str) -> list[Issue]:
        """Return the open issues with this label, oldest first, without pull requests."""
