from hypothesis import given
from hypothesis import strategies as st

from bot.runner.output import Redactor, Stream, Tail

SECRET = "sk-sk-sécret"


@given(st.lists(st.sampled_from([SECRET, "sk-", "é", "\n"])), st.integers(1, 20))
def test_redaction_is_the_same_wherever_chunks_end(parts, size):
    text, stream = "".join(parts), Stream(Redactor([SECRET, ""]))
    data = text.encode()
    pieces = [stream.feed(data[start : start + size]) for start in range(0, len(data), size)]
    assert "".join(pieces) + stream.feed(b"", final=True) == text.replace(SECRET, "[redacted]")


def test_output_that_could_not_be_sent_keeps_its_place_within_the_limit():
    tail = Tail(5)
    tail.write("abcd")
    unsent = tail.take()
    tail.write("efg")
    tail.put_back(unsent)
    assert tail.take() == "cdefg"
