"""What GitHub held, as text, and back into a localhub.

The fields are named here, so when localhub's classes change, `restore_github` follows and fixtures stay.
Ids and times are kept, since crew's rows refer to them.
"""

from base64 import b64decode, b64encode

from bot.localhub.model import CheckRun, Comment, Event, Issue, Label, Pull, Reaction, new_id
from tests.release.stored_files import read_lines, write_lines
from tests.support.crew import FILES, Story
from tests.support.hub import git

RECORD = ("id", "created_at", "updated_at")
LABEL = (*RECORD, "name", "color", "description")
ISSUE = (*RECORD, "number", "title", "body", "state", "state_reason", "closed_at", "edited_at")
ISSUE_PEOPLE = ("user", "closed_by", "editor")
PULL = ("head", "head_sha", "base", "base_sha", "draft", "merge_commit")
COMMENT = (*RECORD, "body")
REACTION = (*RECORD, "content")
EVENT = (*RECORD, "kind", "detail")
CHECK = (*RECORD, "name", "sha", "suite", "status", "conclusion", "started_at", "completed_at")


def save_github(hub, fixture):
    """A file for each repository. Its first line is the repository, and each other an issue or a PR."""
    accounts = [_fields(user, ("id", "login")) for user in hub.users.values()]
    write_lines(fixture / "accounts.jsonl", accounts, hub.url)
    for repository in hub.repositories.values():
        records = [_repository_record(repository), *map(_issue_record, repository.issues.values())]
        write_lines(fixture / "github" / f"{repository.name}.jsonl", records, hub.url)


def restore_github(deployment, fixture):
    """A story for each repository, by its short name. No webhook announces any of it."""
    hub, stories, ids = deployment.hub, {}, []
    webhook_url, hub.webhook_url = hub.webhook_url, None
    for path in sorted(fixture.glob("github/*.jsonl")):
        record, *issues = read_lines(path, hub.url)
        story = stories[path.stem] = Story(deployment, record["name"], FILES, None)
        _restore_repository(hub, story.repository, record)
        for issue in issues:
            story.repository.issues[issue["number"]] = _issue(hub, story.repository, issue)
        ids += _ids([record, *issues])
    for account in read_lines(fixture / "accounts.jsonl"):
        hub.users[account["login"]].id = account["id"]
    hub.repositories = {story.repository.id: story.repository for story in stories.values()}
    hub.installations = {each.id: each for each in hub.installations.values()}
    last = max(ids)
    while new_id() < last:  # or a new comment could pass for one that crew has dealt with
        pass
    hub.webhook_url = webhook_url
    return stories


def _repository_record(repository):
    return {
        "id": repository.id,
        "name": repository.full_name,
        "installation": repository.installation.id,
        "required_checks": repository.required_checks,
        "labels": [_fields(label, LABEL) for label in repository.labels.values()],
        "checks": [_fields(check, CHECK) for check in repository.check_runs],
        "bundle": b64encode(repository.git.raw("bundle", "create", "-", "--all")).decode(),
    }


def _restore_repository(hub, repository, record):
    repository.id, repository.installation.id = record["id"], record["installation"]
    repository.required_checks = record["required_checks"]
    repository.labels = {label["name"].lower(): Label(**label) for label in record["labels"]}
    repository.check_runs = [CheckRun(**check) for check in record["checks"]]
    bundle = hub.state_dir / "stored.bundle"
    bundle.write_bytes(b64decode(record["bundle"]))
    git(repository.path, "fetch", bundle, "+refs/*:refs/*")
    repository.refs = repository.git.refs()


def _issue_record(issue):
    return _fields(issue, ISSUE, ISSUE_PEOPLE) | {
        "pull": _fields(issue, PULL, ["merged_by"]) if isinstance(issue, Pull) else None,
        "labels": [label.name for label in issue.labels],
        "assignees": [user.login for user in issue.assignees],
        "comments": [
            _fields(comment, COMMENT, ["user"])
            | {"reactions": [_fields(reaction, REACTION, ["user"]) for reaction in comment.reactions]}
            for comment in issue.comments
        ],
        "events": [_fields(event, EVENT, ["actor"]) for event in issue.events],
    }


def _issue(hub, repository, record):
    def values(record, names, people):
        return {name: record[name] for name in names} | {name: hub.users.get(record[name]) for name in people}

    common = values(record, ISSUE, ISSUE_PEOPLE) | {"repo": repository}
    if record["pull"]:
        issue = Pull(**common, **values(record["pull"], PULL, ["merged_by"]), head_repo=repository)
    else:
        issue = Issue(**common)
    issue.labels = [repository.labels[name.lower()] for name in record["labels"]]
    issue.assignees = [hub.users[login] for login in record["assignees"]]
    issue.events = [Event(issue, **values(event, EVENT, ["actor"])) for event in record["events"]]
    for comment in record["comments"]:
        reactions = [Reaction(**values(reaction, REACTION, ["user"])) for reaction in comment["reactions"]]
        issue.comments.append(Comment(issue, **values(comment, COMMENT, ["user"]), reactions=reactions))
    return issue


def _fields(record, names, people=()):
    logins = {name: (user := getattr(record, name)) and user.login for name in people}
    return {name: getattr(record, name) for name in names} | logins


def _ids(value):
    if isinstance(value, dict):
        return [value[name] for name in ("id", "suite") if name in value] + _ids(list(value.values()))
    return [id for item in value for id in _ids(item)] if isinstance(value, list) else []
