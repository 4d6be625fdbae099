"""A runner's settings, from its environment."""

from pathlib import Path
from typing import Self

import click
from pydantic import Field, HttpUrl, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.core.errors import CrewError

_REMEDIES = {
    "server_url": "the address of the crew server, such as https://crew.example.com",
    "runner_token": "the value that it has on the server",
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CREW_", env_ignore_empty=True, str_strip_whitespace=True)

    server_url: HttpUrl
    runner_token: str = Field(repr=False, pattern=r"^[ -~]+$")
    home: Path = Path(click.get_app_dir("crew"))
    pass_env: str = ""  # more variables for every command of a job
    agent_env: str = ""  # more variables for the agent alone

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            names = (str(problem["loc"][0]) for problem in error.errors())
            problems = (
                f"CREW_{name.upper()} is missing or malformed: set it to {_REMEDIES[name]}." for name in names
            )
            raise CrewError(" ".join(problems)) from None

    @property
    def folder(self) -> Path:
        return self.home.expanduser().resolve() / "runner"
