"""What goes wrong between the server and GitHub."""

from bot.server.github.client import Refused, Unavailable

# What can be broken for one issue, and how it then answers.
LASTING = {
    "read": lambda: Refused(403, "Resource not accessible by integration"),
    "push": lambda: Refused(403, "refusing to allow this push"),
    "open": lambda: Refused(422, "Pull requests are turned off"),
    "merge": lambda: Refused(405, "Merging is blocked"),
    "sign": lambda: Refused(403, "Resource not accessible by integration"),
    "write": lambda: Unavailable("GitHub answered 500: Server Error"),
    "comment": lambda: Unavailable("GitHub answered 502: Bad Gateway"),
    "CommentsSince": lambda: Unavailable("GitHub answered 504: Gateway Timeout"),
}


class Crash(BaseException):
    """The server's process dies. Nothing in it may catch this."""


class Faults:
    def __init__(self):
        self.lasting = set()  # of kinds, each with an issue's or a PR's number
        self.at_call, self.at_write = {}, {}  # by how many more there are to be first
        self.struck = False  # in this pass, by something other than a lasting fault

    @property
    def armed(self):
        return bool(self.lasting or self.at_call or self.at_write)

    def before_call(self, kind, number):
        if (kind, number) in self.lasting:
            raise LASTING[kind]()
        if self.at_call:
            self.at_call, due = _count_down(self.at_call)
            self._strike(due)

    def after_write(self):
        """To GitHub or to the database."""
        if self.at_write:
            self.at_write, due = _count_down(self.at_write)
            self._strike(due)

    def _strike(self, fault):
        self.struck |= bool(fault)
        if isinstance(fault, BaseException):
            raise fault
        if fault:
            fault()


def _count_down(faults):
    return {left - 1: fault for left, fault in faults.items() if left}, faults.get(0)
