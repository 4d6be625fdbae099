"""What a commit says about how its project is worked on."""

from collections.abc import Sequence

from bot.core import detect
from bot.core.orders import library
from bot.core.protocol import Commands
from bot.git.repository import Repository
from bot.git.trees import read_files


def read_commands(
    repository: Repository, commit: str, paths: Sequence[str], configured: Commands
) -> Commands:
    return detect.commands_for(configured, paths, read_files(repository, commit, detect.wanted_files(paths)))


def read_library(repository: Repository, commit: str, paths: Sequence[str]) -> library.Library:
    return library.Library.of(read_files(repository, commit, library.wanted_files(paths)))
