// The listeners of one object, by event.

export class Listeners {
  #byEvent;

  constructor(events) {
    this.#byEvent = new Map(events.map((event) => [event, new Set()]));
  }

  add(event, listener) {
    const listeners = this.#byEvent.get(event);
    if (!listeners) throw new TypeError(`There is no event "${event}". There are: ${[...this.#byEvent.keys()].join(", ")}`);
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  notify(event, data) {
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
