"""A fixture's files: JSON lines, with a placeholder for localhub's address, which differs each time."""

import json

HUB = "{localhub}"


def write_lines(path, records, hub_url):
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines).replace(hub_url, HUB), encoding="utf-8")


def read_lines(path, hub_url=HUB):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line.replace(HUB, hub_url)) for line in lines]
