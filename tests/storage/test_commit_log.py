from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sqlalchemy import create_engine, func, select

from gameserver.hub.batch import Batch, Closing, StoredRoom
from gameserver.storage import commit_log, journal, schema

STEPS = st.tuples(st.integers(0, 3), st.sampled_from(["move"] * 8 + ["snapshot", "close", "discard"]))


@given(commits=st.lists(st.lists(STEPS, min_size=1, max_size=4), max_size=40))
@patch.multiple(commit_log, MAX_UNFILED_AGE=6, TRIM_EVERY=3)
def test_it_stays_short_and_after_a_crash_the_journal_has_every_entry_of_every_kept_room(commits):
    book, rooms, written = commit_log.CommitLog(), {}, {}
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
            commit_log.write(connection, page := book.plan(batch))
            journal.write(connection, replace(batch, entries=page.filed), {}, None, 0)
            assert connection.scalar(select(func.count()).select_from(schema.commit_log)) <= 6 + 3 + 1
        commit_log.CommitLog().open(connection)
        stored = connection.execute(select(schema.journal).order_by(*schema.journal.primary_key)).all()
    assert stored == [entry for room in sorted(written) for entry in written[room]]
