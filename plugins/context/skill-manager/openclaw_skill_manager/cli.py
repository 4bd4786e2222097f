"""`openclaw skills`."""

import click

from . import changing, showing


@click.group()
def skills() -> None:
    """List, check, find and install skills."""


for command in (showing.list_, showing.info, showing.check, showing.search):
    skills.add_command(command)
for command in (changing.install, changing.update, changing.remove):
    skills.add_command(command)
