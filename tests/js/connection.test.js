// The client of protocol 2, against the server at SERVER_URL, which has the games tally, pot, tictactoe and skirmish.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { io } from "socket.io-client";
import { Connection } from "../../gameserver/web/client/index.js";
import { Search } from "../../gameserver/web/client/search.js";
import { startRelay } from "./relay.js";

const URL = process.env.SERVER_URL;
const ADD = { event: "add", amount: 1 };
const SHOUT = { event: "shout" };

const next = (emitter, event) => new Promise((resolve) => emitter.on(event, resolve));
const refused = (promise, code) => assert.rejects(promise, { code });

// A guest behind a relay. `falseAnswers` lists codes that the next moves get in place of the server's answer.
async function player(t, name, token = null) {
  const relay = await startRelay(URL);
  const falseAnswers = [];
  const connector = (url, options) => {
    const socket = io(url, { ...options, transports: ["websocket"], reconnectionDelay: 20, reconnectionDelayMax: 50 });
    const emit = socket.emit.bind(socket);
    socket.emit = (event, fields, answer) => {
      const code = event === "act" && falseAnswers.shift();
      if (!code) return answer ? emit(event, fields, answer) : emit(event, fields);
      const refuse = () => answer({ code, error: code, fields: {} });
      // After `interrupted` the move may have been played, and here it has.
      return code === "interrupted" ? emit(event, fields, refuse) : refuse();
    };
    return socket;
  };
  const connection = await (token ? Connection.connect(connector, relay.url, token) : Connection.guest(connector, relay.url, name));
  t.after(() => {
    connection.close();
    relay.close();
  });
  return Object.assign(connection, { relay, falseAnswers });
}

async function lobby(t, game = "tally") {
  const [ana, ben] = await Promise.all([player(t, "Ana"), player(t, "Ben")]);
  const hers = await ana.create(game);
  const his = await ben.join(` ${hers.code.toLowerCase()} `);
  return { ana, ben, hers, his };
}

async function match(t, game) {
  const all = await lobby(t, game);
  await all.hers.send("start_game");
  await all.his.until(({ phase }) => phase === "playing");
  return all;
}

async function assertDocumentIsTheServers(room) {
  const fresh = await room.send("get_room");
  assert.deepEqual({ ...room.document, now: 0 }, { ...fresh, now: 0 });
}

describe("Connection", { concurrency: true, timeout: 60_000 }, () => {
  test("the document follows a lobby, a match and a rematch", async (t) => {
    const { ana, hers, his } = await lobby(t);
    const [line, opened] = [next(his, "chat"), next(his, "game_event")];
    await hers.chat("hello");
    assert.deepEqual(await line, { seat: 0, name: "Ana", text: "hello" });
    await his.send("ready", { ready: true });
    await refused(hers.act(ADD), "not_started");
    await assert.rejects(hers.send("kick", { name: "Zoe" }), { code: "unknown_player", fields: { name: "Zoe" } });
    await hers.send("start_game");
    assert.deepEqual(await opened, { name: "opened", data: 2 });
    const before = hers.document;
    await hers.act(before.actions[1]);
    assert.deepEqual([before.view.untouched, hers.document.view], [true, { total: 2, shouts: 0 }]);
    await refused(hers.act({ event: "add", amount: 9 }), "illegal_action");
    await refused(hers.act({ event: "fly" }), "bad_argument");
    await refused(hers.act({ ...ADD, note: "x".repeat(300_000) }), "too_large");
    await refused(his.act(ADD), "not_your_turn");
    await his.act({ event: "finish" });
    await refused(his.act(ADD), "match_over");
    await Promise.all([hers, his].map(assertDocumentIsTheServers));
    await Promise.all([hers.send("rematch"), his.send("rematch")]);
    await hers.until((document) => document.match !== before.match && document.prompt);
    await hers.act(ADD);
    assert.equal(ana.rooms.get(hers.code).document.view.total, 1);
    await assertDocumentIsTheServers(hers);
  });

  for (const [action, counter] of [[ADD, "total"], [SHOUT, "shouts"]]) {
    for (const lost of ["request", "answer"]) {
      test(`${action.event} is played once when its ${lost} is lost`, async (t) => {
        const { ana, hers, his } = await match(t);
        const cut = ana.relay.cutAtNext(lost);
        const move = hers.act(action);
        await cut;
        await his.chat("are you there?");
        assert.equal(his.document.view[counter], lost === "answer" ? 1 : 0);
        ana.relay.mend();
        await move;
        assert.equal(hers.document.view[counter], 1);
        assert.equal(hers.document.chat.at(-1).text, "are you there?");
        await hers.act(action);
        assert.equal(hers.document.view[counter], 2);
      });
    }

    test(`${action.event} is played once after passing refusals`, async (t) => {
      const { ana, hers } = await match(t);
      ana.falseAnswers.push("unavailable", "interrupted");
      await hers.act(action);
      assert.deepEqual([ana.falseAnswers, hers.document.view[counter]], [[], 1]);
    });
  }

  test("a move is for the position in which it was chosen", async (t) => {
    const { ana, hers } = await match(t);
    const elsewhere = await (await player(t, "Ana", ana.token)).join(hers.code);
    ana.relay.cut();
    const move = hers.act(ADD);
    await elsewhere.act({ event: "add", amount: 2 });
    ana.relay.mend();
    await refused(move, "stale_prompt");
    assert.equal(hers.document.view.total, 2);
  });

  test("a move whose room is lost says whether it may have been played", async (t) => {
    const { ana, hers } = await match(t);
    const elsewhere = await player(t, "Ana", ana.token);
    const cut = ana.relay.cutAtNext("answer");
    const outcomes = [refused(hers.act(ADD), "interrupted"), refused(hers.act(SHOUT), "not_in_room")];
    await cut;
    await (await elsewhere.join(hers.code)).leave();
    ana.relay.mend();
    await Promise.all(outcomes);
    assert.ok(hers.document.gone);
    assert.equal(ana.rooms.size, 0);
  });

  test("a seat that was given up during a drop is not taken again", async (t) => {
    const { ben, hers, his } = await lobby(t);
    const gone = next(his, "gone");
    ben.relay.cut();
    await (await (await player(t, "Ben", ben.token)).join(his.code)).leave();
    ben.relay.mend();
    assert.equal(await gone, "left");
    assert.equal((await hers.send("get_room")).seats.length, 1);
  });

  test("it returns to all its rooms, and one that has put it out is gone", async (t) => {
    const { ana, ben, hers, his } = await lobby(t);
    const watched = await ben.watch((await ana.create("tally")).code);
    const own = await ben.create("tally");
    const [gone, waiting] = [next(his, "gone"), refused(his.until(({ result }) => result), "not_in_room")];
    ben.relay.cut();
    await hers.send("kick", { name: "Ben" });
    await ana.rooms.get(watched.code).send("add_bot");
    ben.relay.mend();
    assert.equal(await gone, "kicked");
    await waiting;
    await watched.until(({ seats }) => seats.length === 2);
    await own.send("ready", { ready: true });
    assert.deepEqual([[...ben.rooms.keys()], watched.document.you], [[watched.code, own.code], null]);
    await watched.leave();
    assert.equal(watched.document.gone, "left");
  });

  test("a room that has closed during a drop is gone", async (t) => {
    const [ana, ben] = await Promise.all([player(t, "Ana"), player(t, "Ben")]);
    const hers = await ana.create("tally");
    const watched = await ben.watch(hers.code);
    ben.relay.cut();
    await hers.leave();
    ben.relay.mend();
    assert.deepEqual([await next(watched, "gone"), ben.rooms.size], ["closed", 0]);
  });

  for (const lost of ["request", "answer"]) {
    test(`a leave whose ${lost} is lost takes no new seat`, async (t) => {
      const { ben, hers, his } = await lobby(t);
      await hers.until(({ seats }) => seats.length === 2);
      const counts = [];
      hers.on("change", () => counts.push(hers.document.seats.length));
      const cut = ben.relay.cutAtNext(lost);
      const leaving = his.leave();
      await cut;
      ben.relay.mend();
      await leaving;
      await hers.chat("bye");
      assert.deepEqual([his.document.gone, counts.at(-1)], ["left", 1]);
      assert.ok(!counts.slice(counts.indexOf(1)).includes(2));
    });
  }

  test("a search outlasts a drop, and the account's other connection gets the room unasked", async (t) => {
    const [ana, ben] = await Promise.all([player(t, "Ana"), player(t, "Ben")]);
    const other = await player(t, "Ana", ana.token);
    const unasked = [];
    ana.on("room", (room) => unasked.push(room));
    await refused(ana.search("nonsense"), "unknown_game");
    const stopped = refused(ana.search("tally"), "search_stopped");
    await refused(ana.search("tally"), "already_searching");
    await ana.stopSearching();
    await stopped;
    const cut = ana.relay.cutAtNext("answer", "[{}]");
    const withEvent = async (found) => [await found, await next(await found, "game_event")];
    const search = withEvent(ana.search("tally"));
    await cut;
    ana.relay.mend();
    await next(ana, "connect");
    await ana.create("tally");
    const arrival = next(other, "room");
    const [[hers, event], [his]] = await Promise.all([search, withEvent(ben.search("tally"))]);
    assert.deepEqual([his.code, (await arrival).code, event.name, unasked], [hers.code, hers.code, "opened", []]);
  });

  test("a search that is stopped before it was sent is never sent", async () => {
    const asked = [];
    const listed = Promise.resolve([]);
    const requests = { connected: true, drops: 0, ask: (event) => (asked.push(event), new Promise(setImmediate)) };
    const search = new Search(requests, { game: "tally" }, () => listed);
    await Promise.all([refused(search.found, "search_stopped"), search.begin(), search.stop()]);
    assert.deepEqual(asked, ["stop_searching"]);
  });

  test("a search gives the match that was found on a dead link, and not an older one", async (t) => {
    const [ana, ben] = await Promise.all([player(t, "Ana"), player(t, "Ben")]);
    const before = await player(t, "Ana", ana.token);
    ana.relay.cut();
    await Promise.all([before.search("tictactoe"), ben.search("tictactoe")]);
    before.close();
    ana.relay.mend();
    await next(ana, "connect");
    const cut = ana.relay.cutAtNext("answer", '"whole":true');
    const search = ana.search("tictactoe");
    const [his] = await Promise.all([ben.search("tictactoe"), cut]);
    ana.relay.mend();
    assert.deepEqual([(await search).code, [...ana.rooms.keys()]], [his.code, [his.code]]);
  });

  test("a search may lead to a table that it is watching", async (t) => {
    const [ana, ben] = await Promise.all([player(t, "Ana"), player(t, "Ben")]);
    const table = await ana.watch((await ben.search("pot")).code);
    assert.equal(await ana.search("pot"), table);
    assert.equal(table.document.you, 1);
  });

  test("a realtime room streams, reports a refused input, and goes on after a drop", async (t) => {
    const { ana, hers } = await match(t, "skirmish");
    const walk = async () => {
      await hers.until(() => hers.net.replica.tick !== null);
      const seq = hers.net.sendInput({ dx: 1 });
      await hers.until(() => hers.net.replica.seq === seq);
    };
    const prediction = hers.net.predict((entity) => entity);
    await walk();
    assert.equal(prediction.state.owner, 0);
    hers.net.sendInput({ dx: 7 });
    assert.match((await next(hers, "input_refused")).fields.cause, /dx/);
    ana.relay.cut();
    ana.relay.mend();
    await next(ana, "connect");
    await hers.send("pause_game", { paused: true });
    assert.ok(hers.net.paused);
    await hers.send("pause_game", { paused: false });
    await walk();
    assert.equal(Object.keys(hers.net.entities()).length, 2);
  });

  test("two parties leave their realtime lobbies for one match, each as a team", async (t) => {
    const parties = await Promise.all([lobby(t, "skirmish"), lobby(t, "skirmish")]);
    const found = [];
    for (const { ana, ben, hers } of parties) {
      const others = await Promise.all([player(t, "Cy"), player(t, "Di")]);
      for (const other of others) await other.join(hers.code);
      found.push(...[ana, ben, ...others].map((member) => next(member, "room")));
      await hers.send("set_options", { options: { teams: true } });
      await hers.send("search_together");
    }
    const teams = [];
    for (const room of await Promise.all(found)) {
      await room.until(() => room.net.replica.tick !== null);
      teams.push(room.document.seats[room.document.you].team);
    }
    assert.match(teams.join(""), /^(00001111|11110000)$/);
    assert.deepEqual(parties.map(({ his }) => his.document.gone), ["matched", "matched"]);
  });

  test("whatever waits is settled when the connection ends", async (t) => {
    await refused(Connection.connect(io, URL, "nonsense"), "unauthorized");
    const { ana, ben, hers, his } = await match(t);
    assert.throws(() => hers.on("game_update", () => {}), /There is no event "game_update"/);
    ana.relay.cut();
    await next(ana, "disconnect");
    const waiting = Array.from({ length: 64 }, () => refused(hers.act(SHOUT), "offline"));
    await refused(hers.act(SHOUT), "rate_limited");
    ana.close();
    await Promise.all(waiting);
    const ends = [next(ben, "lost"), refused(his.until(() => false), "unauthorized")];
    await fetch(`${URL}/api/logout`, { method: "POST", headers: { Authorization: `Bearer ${ben.token}` } });
    assert.equal((await Promise.all(ends))[0].code, "unauthorized");
  });
});
