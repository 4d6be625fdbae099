"""Waiting on a condition, with a deadline."""

from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_incrementing


def until(condition, what="the condition", seconds=90):
    """Returns the condition's first true value."""
    polls = Retrying(
        retry=retry_if_result(lambda value: not value),
        stop=stop_after_delay(seconds),
        wait=wait_incrementing(0.02, 0.02, 0.2),
    )
    try:
        return polls(condition)
    except RetryError:
        raise AssertionError(f"gave up waiting for {what() if callable(what) else what}") from None
