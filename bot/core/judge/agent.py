"""An agent that crashed or ran out of time left unfinished work, however green it looks."""

from bot.core.judge.verdict import Check, Outcome
from bot.core.protocol import Ending, JobResult


def check_agent(result: JobResult) -> Check | None:
    if result.ending is Ending.FINISHED:
        return None
    summary = "the agent ran out of time" if result.ending is Ending.TIMED_OUT else "the agent failed"
    return Check(name="agent", result=Outcome.FAIL, summary=summary, log=result.detail)
