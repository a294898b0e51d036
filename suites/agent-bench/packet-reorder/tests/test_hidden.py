from receiver import Receiver
from sender import Sender


def test_delivery():
    receiver = Receiver(65534)
    for number, payload in ((1, "d"), (65535, "b"), (0, "c")):
        assert receiver.accept(number, payload) == []
    assert receiver.accept(65534, "a") == list("abcd")
    assert receiver.accept(65535, "b") == []


def test_resending_and_acknowledging():
    sender = Sender(65533)
    packets = [sender.send(payload) for payload in "uvwxyz"]
    assert sender.unacknowledged() == packets
    sender.acknowledge(65535)
    assert sender.unacknowledged() == packets[2:]
    sender.acknowledge(1)
    sender.acknowledge(65534)
    assert sender.unacknowledged() == packets[4:]


def test_window():
    receiver = Receiver(65500)
    assert receiver.accept(28, "too far") == []
    delivered = [p for n in range(64) for p in receiver.accept((65500 + n) % 65536, n)]
    assert delivered == list(range(64))
