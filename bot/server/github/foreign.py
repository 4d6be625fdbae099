"""Issues and PRs in other repositories."""

from bot.core.lifecycle.facts import Delivery
from bot.server.github import shapes
from bot.server.github.client import Client, Refused


def read_delivery(client: Client, repository: str, number: int, reader: str) -> Delivery:
    owner, _, name = repository.partition("/")
    root, where = "/repos/{owner}/{name}", {"owner": owner, "name": name}
    try:
        found = client.get(root, **where)
        # The App may see more than the person who asks, who must learn nothing through it.
        if found["private"]:
            access = client.get(root + "/collaborators/{login}/permission", login=reader, **where)
            if access["permission"] == "none":
                return Delivery.UNKNOWN
        issue = shapes.issue(client.get(f"{root}/issues/{number}", **where))
        if issue.open:
            return Delivery.OPEN
        if not issue.is_pull:
            return Delivery.DROPPED if issue.dropped else Delivery.DONE
        pull = shapes.pull(client.get(f"{root}/pulls/{number}", **where))
    except Refused:
        return Delivery.UNKNOWN
    if not pull.merged:
        return Delivery.DROPPED
    return Delivery.DONE if pull.target == found["default_branch"] else Delivery.ELSEWHERE
