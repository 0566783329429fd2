// Reads a recording from the server or from a file. Both give `{game, tick_seconds, parts, last_tick, read(part)}`,
// where `parts` has the tick of each whole frame, and `read` resolves to the frames of the part with that index.

import { at } from "../../address.js";
import { call } from "../../session.js";

const GZIP_MAGIC = 0x1f;
// A file that is no recording may have no line end at all.
const LONGEST_LINE = 16_000_000;

export const downloadPath = (id) => `/api/recordings/${id}/download`;

/** A browser or a person may have unpacked the file already. */
async function* linesOf(blob) {
  const [first] = new Uint8Array(await blob.slice(0, 1).arrayBuffer());
  const bytes = first === GZIP_MAGIC ? blob.stream().pipeThrough(new DecompressionStream("gzip")) : blob.stream();
  const reader = bytes.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    if (lines[0].length > LONGEST_LINE) throw new Error("A frame of the recording is too large");
    rest = lines.pop();
    yield* lines.filter((line) => line.trim());
  }
  if (rest.trim()) yield rest;
}

async function valuesOf(blob) {
  const values = [];
  for await (const line of linesOf(blob)) values.push(JSON.parse(line));
  return values;
}

export async function storedRecording(id) {
  const about = await call(`/api/recordings/${id}`);
  async function read(part) {
    const reply = await fetch(at(`${downloadPath(about.id)}?part=${about.parts[part]}`)).catch(() => {
      throw new Error("The server cannot be reached");
    });
    if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).error ?? "The server cannot be reached");
    const [, ...frames] = await valuesOf(await reply.blob());
    return frames;
  }
  return { ...about, read };
}

const isFrame = ({ tick, entities }) => Number.isInteger(tick) && [entities, ...Object.values(entities)].every((each) => typeof each === "object");

/**
 * Each part is kept as a blob, which the browser may move to disk, and is parsed again when it is played.
 * Resolves to null if the signal comes first.
 */
export async function recordingInFile(file, signal) {
  const [parts, blobs] = [[], []];
  let [header, lines, lastTick] = [null, [], -Infinity];
  const endPart = () => lines.length && blobs.push(new Blob([lines.splice(0).join("\n")]));
  try {
    for await (const line of linesOf(file)) {
      if (signal.aborted) return null;
      const value = JSON.parse(line);
      if (header === null) {
        if (value.format !== 1 || !(value.tick_seconds > 0)) throw new TypeError();
        header = value;
        continue;
      }
      if (!isFrame(value) || value.tick <= lastTick || !(value.whole || parts.length)) throw new TypeError();
      if (value.whole) {
        endPart();
        parts.push(value.tick);
      }
      lines.push(line);
      lastTick = value.tick;
    }
  } catch {
    throw new Error(header ? `${file.name} is damaged or cut short` : `${file.name} is not a recording`);
  }
  endPart();
  if (!parts.length) throw new Error(`${file.name} has no frames`);
  return { game: header.game, tick_seconds: header.tick_seconds, parts, last_tick: lastTick, read: (part) => valuesOf(blobs[part]) };
}
