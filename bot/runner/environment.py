"""Which of the runner's environment variables a job gets, and which of their values are secret."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from functools import cache
from pathlib import Path

from bot.core.errors import CrewError
from bot.core.network.hosts import hosts_in
from bot.runner import clouds
from bot.runner.agents import ADAPTERS
from bot.runner.settings import Settings
from bot.runner.snapshot import AUTHOR

# Version managers look for their toolchains under HOME, and a job's HOME is empty.
_TOOLCHAINS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}
_ALLOWED = (
    *("PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "SHELL", "LD_LIBRARY_PATH"),
    *("JAVA_HOME", "GOROOT", "RUSTUP_TOOLCHAIN", "ANDROID_HOME", *_TOOLCHAINS),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT", "NPM_CONFIG_CAFILE"),
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_TRUSTED_HOST", "PIP_NO_INDEX"),
    *("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "COREPACK_NPM_REGISTRY", "GOPROXY", "GOSUMDB", "GOPRIVATE"),
    *("COREPACK_INTEGRITY_KEYS", "COREPACK_ENABLE_*", "UV_PYTHON_INSTALL_MIRROR", "MISE_NODE_MIRROR_URL"),
)
_MIRRORS = (
    *("PIP_*INDEX_URL", "PIP_FIND_LINKS", "UV_*INDEX*", "NPM_CONFIG_*REGISTRY", "YARN_*REGISTRY*"),
    *("COREPACK_NPM_REGISTRY", "GOPROXY", "GOSUMDB", "CARGO_REGISTRIES_*_INDEX", "BUNDLE_MIRROR__*"),
    *("UV_PYTHON_INSTALL_MIRROR", "MISE_NODE_MIRROR_URL"),
)
_RUNNERS_OWN = re.compile("CREW_RUNNER_TOKEN$|ACTIONS_(ID|RUNTIME)_TOKEN", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[]")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL(?!_HOSTS)|HEADERS", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://(?:[^/@:\s]*:)?([^/@\s]+)@")


class Environments:
    """The project's commands get the allow-list. The agent gets that and its own keys.

    An agent's key reaches the project's commands only if CREW_PASS_ENV spells out its name.
    """

    def __init__(self, source: Mapping[str, str], settings: Settings) -> None:
        for name in _names(settings.pass_env):
            if _RUNNERS_OWN.match(name) and not _WILDCARD.search(name):
                raise CrewError(
                    f"CREW_PASS_ENV names {name}, with which a job could act as this runner and take "
                    "other repositories' jobs. Remove it from CREW_PASS_ENV."
                )
        self._asked = _names(settings.pass_env)
        self._own = sorted(filter(_RUNNERS_OWN.match, source))
        self._source = {name: value for name, value in source.items() if not _RUNNERS_OWN.match(name)}
        usual = {name: Path.home() / folder for name, folder in _TOOLCHAINS.items()}
        self._source = {name: str(path) for name, path in usual.items() if path.is_dir()} | self._source
        self._files = clouds.credential_files(source)
        self._source |= {name: str(path) for name, path in self._files.items()}
        self._passed = (*_ALLOWED, *_names(settings.pass_env))
        self._agent_only = _names(settings.agent_env)
        self._keys = self._agents_own(name for agent in ADAPTERS.values() for name in agent.variables)

    def warnings(self) -> list[str]:
        """A sentence for each kind of variable that CREW_PASS_ENV matches, but commands don't get."""
        matched = self._withheld() & self._select(self._asked).keys()
        reserved = matched & self._select(self._agent_only).keys()
        reasons = {
            "only a pattern matches an agent's own variable. Spell out its name to pass it": matched
            - reserved,
            "CREW_AGENT_ENV keeps it for the agent alone. Remove it there to pass it": reserved,
            "no job gets the runner's own tokens": {
                name for name in self._own if _matches(name, self._asked)
            },
        }
        return [
            f"CREW_PASS_ENV does not pass {', '.join(sorted(names))} to the project's commands: {why}."
            for why, names in reasons.items()
            if names
        ]

    def for_project(self, home: Path, temporary: Path) -> dict[str, str]:
        keys = self._withheld()
        passed = {name: value for name, value in self._select(self._passed).items() if name not in keys}
        identity = {"NAME": AUTHOR.name, "EMAIL": AUTHOR.email}
        git = {
            f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in identity.items()
        }
        # Java takes the home folder from the user's account, not from HOME.
        java = {"GRADLE_USER_HOME": str(home / ".gradle"), "MAVEN_OPTS": f"-Duser.home={home}"}
        return java | passed | git | {"HOME": str(home), "TMPDIR": str(temporary), "GIT_TERMINAL_PROMPT": "0"}

    def for_agent(self, variables: Iterable[str]) -> dict[str, str]:
        return self._select((*self._passed, *self._agents_own(variables)))

    def mirrors(self) -> list[str]:
        """The hosts of the package indexes that jobs are told of."""
        named = (value for name, value in self._select(self._passed).items() if _matches(name, _MIRRORS))
        return [host for value in named for host in hosts_in(value)]

    def secrets(self) -> list[str]:
        given = self._select((*self._passed, *self._keys))
        values = {name: value for name, value in given.items() if name not in self._files}
        return [
            *(value.strip() for name, value in values.items() if _SECRET_NAME.search(name)),
            *(password for value in values.values() for password in _URL_PASSWORD.findall(value)),
            *(secret for file in self._files.values() for secret in clouds.secrets_in(file)),
        ]

    def _agents_own(self, variables: Iterable[str]) -> tuple[str, ...]:
        """An agent that gets a cloud's switch gets that cloud's variables with it."""
        own = (*self._agent_only, *variables)
        used = (cloud for cloud in clouds.switched_on(self._source) if _matches(cloud.switch, own))
        return (*own, *(name for cloud in used for name in cloud.variables))

    def _withheld(self) -> set[str]:
        spelled_out = self._select(tuple(name for name in self._asked if not _WILDCARD.search(name)))
        return self._select(self._keys).keys() - spelled_out.keys() | self._select(self._agent_only).keys()

    def _select(self, patterns: tuple[str, ...]) -> dict[str, str]:
        return {name: value for name, value in self._source.items() if _matches(name, patterns)}


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return bool(patterns and _any_of(patterns).match(name.upper()))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern.upper()) for pattern in patterns))


def _names(setting: str) -> tuple[str, ...]:
    return tuple(setting.replace(",", " ").split())
