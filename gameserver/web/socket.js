// A small stand-in for socket.io-client. It has only what our client uses, and connects only by WebSocket.

// The packet types of Engine.IO, and then those of Socket.IO.
const OPEN = "0";
const PING = "2";
const PONG = "3";
const CONNECT = "40";
const DISCONNECT = "41";
const EVENT = "42";
const ACK = "43";
const CONNECT_ERROR = "44";

export function io(url, { auth, path, reconnectionDelay, reconnectionDelayMax }) {
  const listeners = new Map();
  const acks = new Map();
  const notify = (event, data) => listeners.get(event)?.forEach((listener) => listener(data));
  let websocket = null;
  // It waits for the next packet while there is a WebSocket, and for the next attempt while there is none.
  let timer = null;
  let maxSilenceMs = 30_000;
  let delay = reconnectionDelay;
  let lastAckId = 0;

  function end(reason, reconnect) {
    clearTimeout(timer);
    if (websocket) {
      websocket.onclose = websocket.onmessage = null;
      websocket.close();
    }
    const wasConnected = socket.connected;
    websocket = null;
    socket.connected = false;
    acks.clear();
    if (reconnect) {
      timer = setTimeout(socket.connect, delay * (1 + Math.random() / 2));
      delay = Math.min(2 * delay, reconnectionDelayMax);
    }
    if (wasConnected) notify("disconnect", reason);
    else if (reconnect) notify("connect_error", new Error("The server cannot be reached"));
  }

  function expectPing() {
    clearTimeout(timer);
    timer = setTimeout(() => end("ping timeout", true), maxSilenceMs);
  }

  function onMessage({ data }) {
    const [, kind, id, rest] = data.match(/^(4\d|\d)(\d*)(.*)$/s);
    const body = rest && JSON.parse(rest);
    if (kind === OPEN) {
      maxSilenceMs = body.pingInterval + body.pingTimeout;
      websocket.send(CONNECT + JSON.stringify(auth));
    } else if (kind === PING) websocket.send(PONG);
    expectPing();
    if (kind === CONNECT) {
      socket.connected = true;
      delay = reconnectionDelay;
      notify("connect");
    } else if (kind === DISCONNECT) end("io server disconnect", false);
    else if (kind === EVENT) notify(...body);
    else if (kind === ACK) {
      acks.get(id)?.(body[0]);
      acks.delete(id);
    } else if (kind === CONNECT_ERROR) {
      end("refused", false);
      notify("connect_error", Object.assign(new Error(body.message), { data: body.data }));
    }
  }

  const socket = {
    connected: false,
    on: (event, listener) => listeners.set(event, [...(listeners.get(event) ?? []), listener]),
    emit(event, data, ack) {
      if (ack) acks.set(String(++lastAckId), ack);
      if (websocket?.readyState === WebSocket.OPEN) websocket.send(`${EVENT}${ack ? lastAckId : ""}${JSON.stringify([event, data])}`);
      return socket;
    },
    connect() {
      websocket = new WebSocket(`${url.replace(/^http/, "ws")}${path}?EIO=4&transport=websocket`);
      Object.assign(websocket, { onmessage: onMessage, onclose: () => end("transport close", true) });
      expectPing();
    },
    close: () => end("io client disconnect", false),
  };
  socket.connect();
  return socket;
}
