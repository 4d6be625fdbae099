"""What the routes of one server process work with."""

from dataclasses import dataclass

from sqlalchemy import Engine

from bot.server.background import Background
from bot.server.github.app import App
from bot.server.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    engine: Engine
    app: App
    background: Background
