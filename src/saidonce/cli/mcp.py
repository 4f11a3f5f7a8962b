from importlib.util import find_spec

import click

from saidonce.core.errors import missing_extra


@click.command("mcp")
def command() -> None:
    """Serve this project's lessons and review to an agent, over MCP on standard input and output.

    An agent starts it, in the project's folder. `saidonce install --mcp` registers it.
    """
    if not find_spec("mcp"):
        raise missing_extra("mcp")
    from saidonce.mcp.server import create_server

    create_server().run("stdio")
