// The games of ../games.py on Colyseus: messages for the private hands, and its schema for the walkers.

import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const SIDE = 1000;
const draw = () => Math.floor(Math.random() * 52);

class Hands extends Room {
  maxClients = 4;
  hands = Array.from({ length: 4 }, () => Array.from({ length: 5 }, draw));
  moves = 0;

  onCreate() {
    this.patchRate = null; // it has no schema state to send
    this.onMessage("play", (client, slot) => {
      const seat = this.moves % 4;
      if (client !== this.clients[seat] || ![0, 1, 2, 3, 4].includes(slot)) throw new Error("illegal move");
      const passed = this.hands.map((hand) => hand[slot]);
      const top = passed[seat];
      passed[seat] = draw();
      this.hands.forEach((hand, index) => (hand[slot] = passed.at(index - 1)));
      const moves = ++this.moves;
      this.clients.forEach((each, index) => each.send("view", { hand: this.hands[index], top, moves, turn: moves % 4 }));
    });
  }
}

const Walker = schema({ x: t.number(), y: t.number() }, "Walker");
const Field = schema({ walkers: t.map(Walker) }, "Field");

class Walk extends Room {
  maxClients = 8;
  state = new Field();
  steering = new Map();

  onCreate() {
    this.onMessage("input", (client, { dx, dy }) => {
      if (Number.isInteger(dx) && Number.isInteger(dy)) this.steering.set(client.sessionId, { dx, dy });
    });
    this.setSimulationInterval(() => {
      this.state.walkers.forEach((walker, id) => {
        const { dx, dy } = this.steering.get(id);
        walker.x = (walker.x + dx * 2.5 + SIDE) % SIDE;
        walker.y = (walker.y + dy * 2.5 + SIDE) % SIDE;
      });
    }, 50); // its patches leave every 50 ms by default
  }

  onJoin(client) {
    this.steering.set(client.sessionId, { dx: 1, dy: 1 });
    this.state.walkers.set(client.sessionId, new Walker({ x: Math.random() * SIDE, y: Math.random() * SIDE }));
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("hands", Hands);
server.define("walk", Walk);
await server.listen(0, "127.0.0.1");
console.log(`Listening on http://127.0.0.1:${transport.server.address().port}`);
