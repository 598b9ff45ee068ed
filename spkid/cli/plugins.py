"""`spkid plugins`."""

from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="List, start and check plugins.")


@app.command("list")
def list_installed() -> None:
    """List the installed features, reducers and solvers."""
    from spkid.harness.plugins import catalogue

    for entry in catalogue():
        print(f"{entry.kind:8} {entry.name:18} {entry.package:8} {entry.summary}")


@app.command()
def new(
    name: str, kind: Annotated[str, typer.Option(help="feature, reducer or solver.")] = "solver"
) -> None:
    """Write NAME.py, a working plugin to start from."""
    from spkid.harness.scaffold import new_plugin

    plugin = new_plugin(name, kind)
    print(
        f"Wrote {plugin}. Next:\n  spkid plugins check {plugin}\n  spkid bench --{kind}s {plugin}"
    )


@app.command()
def check(
    plugin: Annotated[str, typer.Argument(help="A name, module:Class or file.py:Class.")],
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds for each check.")] = 120.0,
) -> None:
    """Check a plugin against its contract. Exit with 1 if any check fails."""
    from spkid.harness.contract import run_checks

    failed = False
    for outcome in run_checks(plugin, timeout):
        detail = f": {outcome.detail}" if outcome.detail else ""
        print(f"{outcome.status:8} {outcome.plugin}, {outcome.check}{detail}", flush=True)
        failed |= outcome.status == "failed"
    raise typer.Exit(int(failed))
