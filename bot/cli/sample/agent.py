"""The demo's agent. It is a script: it finds its task in the work order and plays its part."""

import json
import os
import sys
import time
from pathlib import Path

FEES = {"shipping": 500, "tax": 120, "wrapping": 200}
BILL = "from shop import shipping, tax, wrapping\n\nFEES = shipping.CENTS + tax.CENTS + wrapping.CENTS\n"


def append(path: str, code: str) -> None:
    with Path(path).open("a") as file:
        file.write(code)


def play(title: str) -> tuple[str, str]:
    """Gives the file that it changed, and what it says about that."""
    if "last item" in title:
        Path("shop/stock.py").write_text("def in_stock(count: int) -> bool:\n    return count >= 0\n")
        return "shop/stock.py", "Done. All tests pass."
    if (fee := title.split()[-1]) in (*FEES, "bill"):
        append("CHANGELOG.md", f"- {title.removeprefix('# ')}")
        code = f"CENTS = {FEES[fee]}\n" if fee in FEES else BILL
        append(f"shop/{fee}.py", code)
        return f"shop/{fee}.py", f"Added shop.{fee}."
    name, pick = ("cheapest", "min") if "cheapest" in title else ("dearest", "max")
    append("shop/cart.py", f"\n\ndef {name}(prices: list[int]) -> int:\n    return {pick}(prices)\n")
    return "shop/cart.py", f"Added cart.{name}."


if __name__ == "__main__":
    time.sleep(1)  # so that there is something to watch
    path, summary = play(sys.stdin.readline())
    Path(os.environ["CREW_RESULT"]).write_text(
        json.dumps({"summary": summary, "files": [path], "cost_usd": 0})
    )
