// As much of socket.io-client as our client uses, on a WebSocket alone.

export function io(url, { auth, reconnectionDelay, reconnectionDelayMax }) {
  const [listeners, acks] = [new Map(), new Map()];
  const tell = (event, data) => listeners.get(event)?.forEach((listener) => listener(data));
  let [wire, timer, silence, delay, count] = [null, null, 30_000, reconnectionDelay, 0];

  function end(reason, again) {
    clearTimeout(timer);
    if (wire) {
      wire.onclose = wire.onmessage = null;
      wire.close();
    }
    const was = socket.connected;
    [wire, socket.connected] = [null, false];
    acks.clear();
    if (again) {
      timer = setTimeout(socket.connect, delay * (1 + Math.random() / 2));
      delay = Math.min(2 * delay, reconnectionDelayMax);
    }
    if (was) tell("disconnect", reason);
    else if (again) tell("connect_error", new Error("The server cannot be reached"));
  }

  function expectPing() {
    clearTimeout(timer);
    timer = setTimeout(() => end("ping timeout", true), silence);
  }

  function hear({ data }) {
    const [, kind, id, rest] = data.match(/^(4\d|\d)(\d*)(.*)$/s);
    const body = rest && JSON.parse(rest);
    if (kind === "0") {
      silence = body.pingInterval + body.pingTimeout;
      wire.send(`40${JSON.stringify(auth)}`);
    } else if (kind === "2") wire.send("3");
    expectPing();
    if (kind === "40") {
      [socket.connected, delay] = [true, reconnectionDelay];
      tell("connect");
    } else if (kind === "41") end("io server disconnect", false);
    else if (kind === "42") tell(...body);
    else if (kind === "43") {
      acks.get(id)?.(body[0]);
      acks.delete(id);
    } else if (kind === "44") {
      end("refused", false);
      tell("connect_error", Object.assign(new Error(body.message), { data: body.data }));
    }
  }

  const socket = {
    connected: false,
    on: (event, listener) => listeners.set(event, [...(listeners.get(event) ?? []), listener]),
    emit(event, data, ack) {
      if (ack) acks.set(String(++count), ack);
      if (wire?.readyState === WebSocket.OPEN) wire.send(`42${ack ? count : ""}${JSON.stringify([event, data])}`);
      return socket;
    },
    connect() {
      wire = new WebSocket(`${url.replace(/^http/, "ws")}/socket.io/?EIO=4&transport=websocket`);
      Object.assign(wire, { onmessage: hear, onclose: () => end("transport close", true) });
      expectPing();
    },
    close: () => end("io client disconnect", false),
  };
  socket.connect();
  return socket;
}
