from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sqlalchemy import create_engine, func, select

from gameserver.rooms.journal import Batch, Closing, StoredRoom
from gameserver.storage import daybook, journal, schema

STEPS = st.tuples(st.integers(0, 3), st.sampled_from(["move"] * 8 + ["snapshot", "close", "discard"]))


@given(commits=st.lists(st.lists(STEPS, min_size=1, max_size=4), max_size=40))
@patch.multiple(daybook, KEPT=6, TRIMMED_AT_ONCE=3)
def test_it_stays_short_and_after_a_crash_the_journal_has_every_entry_of_every_kept_room(commits):
    book, rooms, written = daybook.Daybook(), {}, {}
    with create_engine("sqlite://").connect() as connection:
        schema.metadata.create_all(connection)
        for number, steps in enumerate(commits):
            batch = Batch()
            for index, (place, step) in enumerate(steps):
                if place not in rooms:
                    rooms[place], written[4 * number + index] = 4 * number + index, []
                    batch.opened.append(StoredRoom(rooms[place], "CODE", "nim", 1, 0, b""))
                room = rooms[place]
                seq = len(written[room]) + 1
                written[room].append((room, seq, b"%d" % number))
                batch.entries.append(written[room][-1])
                if step == "snapshot":
                    batch.snapshots[room] = seq, 0, b""
                elif step != "move":
                    batch.closed.append(Closing(rooms.pop(place), "CODE", 0, keep=step == "close"))
                    written[room] *= step == "close"
            daybook.write(connection, page := book.turn(batch))
            journal.write(connection, replace(batch, entries=page.filed), {})
            assert connection.scalar(select(func.count()).select_from(schema.daybook)) <= 6 + 3 + 1
        daybook.file_all(connection)
        stored = connection.execute(select(schema.journal).order_by(*schema.journal.primary_key)).all()
    assert stored == [entry for room in sorted(written) for entry in written[room]]
