"""One hub's whole state. Hold `lock` to read or change it."""

import json
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

from bot.localhub.auth import Grant
from bot.localhub.ci_inputs import Occasion
from bot.localhub.faults import Call, Faults
from bot.localhub.model import Installation, Repository, User, WorkflowRun
from bot.localhub.refusals import BODY_LIMIT
from bot.localhub.views import accounts
from bot.localhub.webhooks import Courier, Delivery

PEOPLE = {"maintainer": "admin", "machine": "write", "triager": "triage", "outsider": "read"}


@dataclass(frozen=True)
class Consent:
    """What an OAuth code stands for."""

    user: User
    redirect_uri: str
    challenge: str | None
    expires: float


class Automation(Protocol):
    """What runs workflows."""

    def covers(self, repo: Repository) -> bool: ...

    def hear(self, occasion: Occasion) -> None: ...

    def advance(self) -> None:
        """Goes on from runs and jobs that were ended from outside."""


class World:
    def __init__(self, state_dir: Path, url: str, webhook_url: str | None) -> None:
        self.state_dir = state_dir
        self.url = url
        self.webhook_url = webhook_url  # None while the webhook is not active
        self.inactive_webhook_url: str | None = None
        self.issue_body_limit = BODY_LIMIT
        self.assignable_bot: Literal["drop", "refuse", "accept"] = "drop"
        self.app_permissions = {
            **dict.fromkeys(("issues", "pull_requests", "contents", "actions", "checks"), "write"),
            **dict.fromkeys(("metadata", "statuses"), "read"),
        }
        self.token_seconds: float = 3600
        self.identity_seconds = 300
        self.returns_run_details = True
        self.client_id, self.client_secret = f"Iv23{secrets.token_hex(8)}", secrets.token_hex(20)
        self.browser_user = "maintainer"

        self.lock = threading.RLock()
        self.stopping = threading.Event()
        self.courier = Courier(self.stopping)
        self.faults = Faults(self.courier)
        self.calls: list[Call] = []
        self.git_calls: list[Call] = []
        self.automation: Automation | None = None

        self.users: dict[str, User] = {}
        self.grants: dict[str, Grant] = {}
        self.manifests: dict[str, tuple[float, User, dict[str, Any]]] = {}  # by code, with its expiry
        self.consents: dict[str, Consent] = {}
        self.installations: dict[int, Installation] = {}
        self.repositories: dict[int, Repository] = {}
        self.names: dict[str, Repository] = {}  # lower case, former names included
        self.log_links: dict[str, tuple[float, str]] = {}
        self.attachments: dict[str, tuple[Repository, bytes | str]] = {}
        self.attachment_links: dict[str, tuple[float, str]] = {}  # by token: its expiry, and the id
        self.running_jobs: dict[str, tuple[Repository, WorkflowRun]] = {}  # by OIDC request token
        self.bot = self.add_user("crew[bot]", "none", "Bot")
        self.actions_bot = self.add_user("github-actions[bot]", "write", "Bot")
        self.queue_bot = self.add_user("github-merge-queue[bot]", "none", "Bot")
        for login, role in PEOPLE.items():
            self.add_user(login, role)

    def add_user(self, login: str, role: str = "read", kind: str = "User") -> User:
        user = self.users[login.lower()] = User(self.url, login, kind, role)
        return user

    def token(self, login: str) -> str:
        """A personal token, the same each time."""
        user = self.users[login.lower()]
        with self.lock:
            for token, grant in self.grants.items():
                if grant.user is user and token.startswith("ghp_"):
                    return token
            token = f"ghp_{secrets.token_hex(18)}"
            self.grants[token] = Grant(user)
            return token

    def installed(self, installation: Installation) -> list[Repository]:
        return [repo for repo in self.repositories.values() if repo.installation is installation]

    def occur(self, occasion: Occasion) -> None:
        if self.automation:
            self.automation.hear(occasion)

    def advance_workflows(self) -> None:
        if self.automation:
            self.automation.advance()

    def emit(self, repo: Repository, event: str, sender: User, **payload: Any) -> None:
        if self.webhook_url and repo.installation and not repo.installation.removed:
            payload |= {
                "repository": accounts.repository(repo),
                "installation": accounts.ids(repo.installation),
            }
            self._deliver(event, sender, payload)

    def emit_installation(self, installation: Installation, action: str) -> None:
        payload = {
            "action": action,
            "installation": accounts.installation(installation, self.app_permissions),
            "repositories": [accounts.repository_name(repo) for repo in self.installed(installation)],
        }
        self._deliver("installation", self.users["maintainer"], payload)

    def uninstall(self, installation: Installation) -> None:
        with self.lock:
            installation.removed = True
            del self.installations[installation.id]
            self.emit_installation(installation, "deleted")

    def remove_from_installation(self, repo: Repository) -> None:
        with self.lock:
            if installation := repo.installation:
                repo.installation, installation.selection = None, "selected"
                self._emit_selection(installation, "removed", repo)

    def add_to_installation(self, repo: Repository) -> None:
        """To its owner's installation, which must exist."""
        with self.lock:
            if not repo.installation:
                (repo.installation,) = (
                    each for each in self.installations.values() if each.account is repo.owner
                )
                self._emit_selection(repo.installation, "added", repo)

    def _emit_selection(self, installation: Installation, action: str, repo: Repository) -> None:
        payload: dict[str, Any] = {
            "action": action,
            "installation": accounts.installation(installation, self.app_permissions),
            "repository_selection": installation.selection,
            "repositories_added": [],
            "repositories_removed": [],
            "requester": None,
        }
        payload[f"repositories_{action}"] = [accounts.repository_name(repo)]
        self._deliver("installation_repositories", self.users["maintainer"], payload)

    def _deliver(self, event: str, sender: User, payload: dict[str, Any]) -> None:
        # A manifest may name example.com as a placeholder, and nothing should leave this machine for that.
        if (url := self.webhook_url) and urlsplit(url).hostname != "example.com":
            body = json.dumps(payload | {"sender": accounts.account(sender)}).encode()
            self.faults.dispatch(Delivery(url, event, body))
