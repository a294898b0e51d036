"""The player's screens."""

from machine import Machine

TRANSITIONS = {
    ("off", "power"): "on.play",
    ("on", "power"): "off",
    ("on.play", "list"): "on.playlist",
    ("on.playlist", "pick"): "on.play",
}


def make_player(log):
    return Machine("off", TRANSITIONS, lambda action, state: log.append(f"{action} {state}"))
