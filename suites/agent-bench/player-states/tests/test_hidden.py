from machine import Machine
from player import make_player


def test_similar_names():
    log = []
    table = {("tab1", "go"): "tab10.top", ("tab10", "go"): "tab1"}
    machine = Machine("tab1", table, lambda action, state: log.append(f"{action} {state}"))
    machine.send("go")
    machine.send("go")
    assert log == [
        "exit tab1",
        "enter tab10",
        "enter tab10.top",
        "exit tab10.top",
        "exit tab10",
        "enter tab1",
    ]


def test_events_from_a_hook():
    log = []

    def hook(action, state):
        log.append(f"{action} {state}")
        if (action, state) == ("enter", "b"):
            machine.send("two")
            machine.send("three")

    machine = Machine(
        "a", {("a", "one"): "b.x", ("b", "two"): "b.y", ("b.y", "three"): "b.z"}, hook
    )
    machine.send("one")
    assert log == [
        "exit a",
        "enter b",
        "enter b.x",
        "exit b.x",
        "enter b.y",
        "exit b.y",
        "enter b.z",
    ]
    assert machine.state == "b.z"


def test_ordinary_use():
    log = []
    player = make_player(log)
    for event in ("pick", "power", "power"):
        player.send(event)
    assert log == ["exit off", "enter on", "enter on.play", "exit on.play", "exit on", "enter off"]
