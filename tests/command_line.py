"""The `foldstation` command in this process."""

import json

from typer.testing import CliRunner

from app.views.cli.main import cli


def command(*arguments):
    """Its JSON. Errors are raised."""
    return json.loads(CliRunner().invoke(cli, [*map(str, arguments), "--json"], catch_exceptions=False).stdout)
