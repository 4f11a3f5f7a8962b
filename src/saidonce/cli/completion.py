import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script for Tab completion in your shell.

    \b
    In ~/.bashrc:    eval "$(saidonce completion bash)"
    In ~/.zshrc:     eval "$(saidonce completion zsh)"
    In config.fish:  saidonce completion fish | source
    """
    program = context.find_root().command
    click.echo(_SHELLS[shell](program, {}, "saidonce", "_SAIDONCE_COMPLETE").source())
