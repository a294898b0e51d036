"""`benchgate new-suite`."""

import re
from pathlib import Path
from string import Template

import click

from benchgate import BadInput, plugins, write_text
from benchgate.text import quoted

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")


@click.command("new-suite")
@click.argument("name")
def new_suite_command(name: str) -> int:
    """Write a small package with a working suite, in ./NAME."""
    if not _NAME.fullmatch(name) or len(name) > 60:
        shape = "a small letter, then small letters, digits and hyphens"
        raise BadInput(f"a suite's name is {shape}, not {quoted(name)}")
    if name in plugins().suites or Path(name).exists():
        raise BadInput(f"there is already a suite or a file called {name}; choose another name")
    # The suffix keeps a suite called `json` from hiding that library.
    module = f"{name.replace('-', '_')}_suite"
    words = {"name": name, "module": module, "Class": module.title().replace("_", "")}
    for template in Path(__file__).parent.glob("*.template"):
        text = Template(template.read_text("utf-8")).substitute(words)
        write_text(Path(name, template.stem.replace("MODULE", module)), text)
    click.echo(
        f"Wrote {name}/. Edit {module}.py there, and then:\n\n"
        f"  pip install -e ./{name}\n"
        f"  pytest {name}\n"
        f"  benchgate run {name} --subject baseline --out base.json"
    )
    return 0
