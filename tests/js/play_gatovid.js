// Two accounts play Gatovid to the end, signed in by header as its own clients are.
// Usage: node play_gatovid.js URL LIBRARY TRANSPORTS
const [url, library, transports] = process.argv.slice(2);
const { io } = await import(library);

setTimeout(() => {
  console.error("The match did not end");
  process.exit(1);
}, 90_000).unref();

async function post(route, fields, headers = {}) {
  const reply = await fetch(`${url}/data/${route}`, { method: "POST", body: new URLSearchParams(fields), headers });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

async function signIn(name) {
  const login = { email: `${name}@example.com`, password: "secret-1" };
  await post("signup", { name, ...login });
  const headers = { Authorization: `Bearer ${(await post("login", login)).access_token}` };
  const socket = io(url, { transports: transports.split(","), extraHeaders: headers, forceNew: true });
  const used = [socket.io.engine.transport.name];
  socket.io.engine.on("upgrade", (transport) => used.push(transport.name));
  const player = {
    name, headers, socket, used,
    view: {},
    next: (event) => new Promise((resolve) => socket.once(event, resolve)),
    send: (...message) => new Promise((resolve) => socket.emit(...message, resolve)),
  };
  socket.on("game_update", (update) => Object.assign(player.view, update));
  await player.next("connect");
  return player;
}

async function takeTurn({ name, view, send }) {
  for (const [slot, card] of view.hand.entries()) {
    if (!["organ", "medicine"].includes(card.card_type)) continue;
    for (const organ_pile of [0, 1, 2, 3]) {
      if (!(await send("play_card", { slot, target: name, organ_pile }))) return;
    }
  }
  for (const event of [...view.hand.map(() => ["play_discard", 0]), ["play_draw"]]) {
    const refusal = await send(...event);
    if (refusal) throw new Error(refusal.error);
  }
}

const players = [await signIn("alba"), await signIn("bruno")];
const endings = players.map((player) => player.next("game_ended"));
for (const player of players) {
  player.socket.on("game_update", (update) => update.current_turn === player.name && takeTurn(player));
}
const created = players[0].next("create_game");
await players[0].send("create_game");
await players[1].send("join", (await created).code.toLowerCase());
await players[0].send("start_game");

const report = [];
for (const [index, { name, headers, socket, used }] of players.entries()) {
  const { winners } = await endings[index];
  const { coins } = await post("user_data", {}, headers);
  while (used.length < transports.split(",").length) await new Promise((resolve) => setTimeout(resolve, 10));
  report.push({ name, winners, coins, transports: used });
  socket.close();
}
console.log(JSON.stringify(report));
