"""crew serve"""

import click

from bot.server.process import Server
from bot.server.settings import Settings


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="Overrides PORT (default 3000).")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="An address, or fd://N for an open socket."
)
def command(port: int | None, host: str) -> None:
    """Run the server, with its background work."""
    settings = Settings.load()
    host = f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host  # IPv6
    bind = host if host.startswith("fd://") else f"{host}:{settings.port if port is None else port}"
    Server(settings, bind).run()
