// A TCP relay on loopback, between one client and the server, that a test can cut.
import { once } from "node:events";
import net from "node:net";

export async function startRelay(serverUrl) {
  const sockets = new Set();
  let trap = null;
  let isDown = false;

  const server = net.createServer((client) => {
    if (isDown) return client.destroy();
    const upstream = net.connect(new URL(serverUrl).port, "127.0.0.1");
    for (const [from, to, direction] of [[client, upstream, "request"], [upstream, client, "answer"]]) {
      sockets.add(from);
      from.setNoDelay();
      from.on("error", () => {});
      from.on("close", () => to.destroy());
      from.on("data", (data) => {
        if (trap?.direction === direction && data.includes(trap.text)) trap.spring();
        else to.write(data);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const relay = {
    url: `http://127.0.0.1:${server.address().port}`,
    // The link stays down until `mend`.
    cut() {
      isDown = true;
      trap = null;
      for (const socket of sockets) socket.destroy();
      sockets.clear();
    },
    // Cuts the link in place of passing on the next "request" or "answer" that has this text in it.
    cutAtNext(direction, text = "") {
      return new Promise((resolve) => (trap = { direction, text, spring: () => resolve(relay.cut()) }));
    },
    mend() {
      isDown = false;
    },
    close() {
      relay.cut();
      server.close();
    },
  };
  return relay;
}
