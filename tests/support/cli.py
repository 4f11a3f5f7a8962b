"""Running the command line inside the test's process, as a pipe would see it."""

import json
from dataclasses import dataclass

from click.testing import CliRunner

from saidonce.cli.main import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def saidonce(*arguments, status=0, stdin=None):
    """Asserts the exit status, unless `status` is None."""
    with CliRunner().isolation(input=stdin) as (out, err, _):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            ran = Ran(stop.code or 0, out.getvalue().decode(), err.getvalue().decode())
    assert status is None or ran.status == status, f"exit {ran.status}\n{ran.out}{ran.err}"
    return ran
