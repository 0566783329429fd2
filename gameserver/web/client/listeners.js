// The listeners of one object, by event.

const MAX_KEPT_EVENTS = 256;

export class Listeners {
  #byEvent;
  #kept;

  // The events in `kept` wait for their first listener, since some come before anybody can have added one.
  constructor(events, kept = []) {
    this.#kept = new Map(kept.map((event) => [event, []]));
    this.#byEvent = new Map(events.map((event) => [event, new Set()]));
  }

  add(event, listener) {
    const listeners = this.#byEvent.get(event);
    if (!listeners) throw new TypeError(`There is no event "${event}". There are: ${[...this.#byEvent.keys()].join(", ")}`);
    listeners.add(listener);
    const waiting = this.#kept.get(event) ?? [];
    this.#kept.delete(event);
    for (const data of waiting) this.notify(event, data);
    return () => void listeners.delete(listener);
  }

  notify(event, data) {
    if (this.#kept.get(event)?.push(data) > MAX_KEPT_EVENTS) this.#kept.get(event).shift();
    for (const listener of [...this.#byEvent.get(event)]) {
      try {
        listener(data);
      } catch (error) {
        // It is thrown later, so that it is reported and still leaves none of the client's work half done.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
