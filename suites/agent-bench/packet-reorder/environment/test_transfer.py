from receiver import Receiver


def test_swapped_packets():
    receiver = Receiver()
    assert receiver.accept(1, "b") == []
    assert receiver.accept(0, "a") == ["a", "b"]
