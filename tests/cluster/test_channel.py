from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from gameserver.cluster.channel import Channel

SIDES = st.integers(0, 1)
STEPS = st.tuples(st.just("send"), SIDES, st.binary(min_size=1, max_size=10)) | st.tuples(
    st.sampled_from(["pulse", "deliver", "drop", "repeat"]), SIDES, st.integers(0, 3)
)


@given(st.lists(STEPS, max_size=80))
def test_whatever_the_broker_drops_repeats_or_reorders_each_payload_arrives_once_and_in_order(steps):
    ends, wires, sent, received = [Channel(0), Channel(1)], [[], []], [[], []], [[], []]

    def deliver(side, frame):
        payload, answers = ends[1 - side].receive(frame)
        received[side] += [payload] if payload else []
        wires[1 - side] += answers

    with patch("gameserver.cluster.channel.CHUNK_BYTES", 4):
        for step, side, value in steps:
            wire = wires[side]
            if step == "send":
                sent[side].append(value)
                wire += ends[side].send(value)
            elif step == "pulse":
                wire.append(ends[side].pulse())
            elif wire:
                frame = wire[value % len(wire)] if step == "repeat" else wire.pop(value % len(wire))
                if step != "drop":
                    deliver(side, frame)
            assert received[side] == sent[side][: len(received[side])]
    for side in (0, 1) * 4:
        wires[side].append(ends[side].pulse())
        while wires[side]:
            deliver(side, wires[side].pop(0))
    assert received == sent
    assert [end.backlog for end in ends] == [0, 0]
