"""An agent that crashed or ran out of time left unfinished work, however green it looks."""

from bot.core.judge.verdict import Check, Outcome
from bot.core.protocol import Ending, JobResult

IGNORED_REQUEST = Check(
    name="agent", result=Outcome.FAIL, summary="A change was requested, and none was made"
)
_SUMMARIES = {
    Ending.TIMED_OUT: "The agent ran out of time",
    Ending.STALLED: "The agent stalled, with no output and no file change",
}


def check_agent(result: JobResult) -> Check | None:
    if result.ending is Ending.FINISHED:
        return None
    summary = _SUMMARIES.get(result.ending, "The agent failed")
    return Check(name="agent", result=Outcome.FAIL, summary=summary, log=result.detail)
