// Plays the logs of tests/netcode/test_settling.py through the JavaScript client, and prints how many worlds it checked.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { Netcode } from "../../gameserver/web/client/index.js";

const plain = (value) => JSON.parse(JSON.stringify(value));
let checked = 0;

for (const log of JSON.parse(await text(process.stdin))) {
  let [now, arrived, sent] = [0, [], []];
  const net = new Netcode({ send: (...message) => sent.push(message), poll: () => arrived }, () => now);
  for (const [kind, ...details] of log) {
    if (kind === "begin") net.begin(...details);
    else if (kind === "update") {
      [now, arrived, sent] = [details[0], details[1], []];
      net.update();
      assert.deepEqual(sent, details[2]);
    } else {
      assert.deepEqual(plain(net.replica.confirmed), plain(details[0]));
      checked += 1;
    }
  }
}
console.log(checked);
