"""Commands that run services."""

import threading
from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from faceplate.cli.console import Json, show, table
from faceplate.errors import Unavailable
from faceplate.signals import WAKE_SECONDS, set_on_signal

app = typer.Typer()


@app.command()
def serve(
    service: Literal["renderer", "labeler", "trainer", "detector"],
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="By default 127.0.0.1, on ports 50051 to 50054 in that order."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run one service until it is stopped."""
    from faceplate.serving import server
    from faceplate.settings import PORTS, load_settings

    address = listen or f"127.0.0.1:{PORTS[service]}"
    text = f"The {service} is serving at {address}."
    server.serve(service, address, load_settings(), lambda _: show({service: address}, text, as_json))


@app.command()
def up(
    port: Annotated[int, typer.Option(min=1, max=65532, help="The first of four ports on 127.0.0.1.")] = 50051,
    as_json: Json = False,
) -> None:
    """Run all four services until stopped. Your other commands use them, and jobs outlive those commands."""
    from faceplate.client.processes import ServiceProcess, announce
    from faceplate.settings import PORTS, load_settings

    addresses = {service: f"127.0.0.1:{port + offset}" for offset, service in enumerate(PORTS)}
    settings = load_settings(**addresses, probe_port=None, metrics_port=None)
    stopping = threading.Event()
    set_on_signal(stopping)
    with announce(settings, addresses), ExitStack() as cleanup:
        children = [ServiceProcess(service, address, settings) for service, address in addresses.items()]
        for child in children:
            cleanup.callback(child.wait)
        for child in children:
            cleanup.callback(child.stop)
        for child in children:
            child.wait_until_serving()
        show(addresses, table(*addresses.items()), as_json)
        while not stopping.wait(WAKE_SECONDS):
            for child in children:
                if not child.running:
                    raise Unavailable(f"The {child.service} ended. Its log is above.")
