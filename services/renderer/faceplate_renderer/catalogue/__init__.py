"""The built-in fixtures, at true size. To add one, give its module a `Style` and list the module here."""

from faceplate_renderer.catalogue import (
    exit_signs,
    extinguishers,
    lookalikes,
    radiators,
    smoke_detectors,
    sockets,
    switches,
    thermostats,
)

_MODULES = (sockets, switches, thermostats, extinguishers, exit_signs, smoke_detectors, radiators, lookalikes)
STYLES = [style for module in _MODULES for style in module.STYLES]

CLASS_SHARES = {
    "socket": 46.0,
    "switch": 26,
    "thermostat": 6,
    "extinguisher": 8,
    "exit_sign": 9,
    "smoke_detector": 5,
    "radiator": 3,
}
"""The classes that are rendered by default, and the share of fixtures that each takes."""

FITTINGS = ("handle", "hinge", "appliance_panel")
"""Look-alikes that come with doors and furniture."""
LOOKALIKES = (*dict.fromkeys(style.label for style in lookalikes.STYLES), *FITTINGS)
