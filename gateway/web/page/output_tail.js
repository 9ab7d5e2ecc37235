// Reads the end of a job's output, however long that is.

import { jobRoute, request } from "./api.js";

const CHUNK_BYTES = 256 * 1024;
const KEPT_BYTES = 64 * 1024;

export const NO_OUTPUT = { bytes: new Uint8Array(), end: 0, attempt: null, ended: false };

async function readChunk(id, stream, offset) {
  const { headers, bytes } = await request(`${jobRoute(id)}/output?${new URLSearchParams({ stream, offset })}`);
  return {
    bytes, end: offset + bytes.length, attempt: headers.get("Ferry-Attempt"), ended: headers.get("Ferry-Ended") === "true",
  };
}

// The gateway does not say how long the output is. Doubling the step and then halving it finds the end
// of a gigabyte in two dozen reads. The output is known to reach `reached`.
async function findEnd(read, reached) {
  let beyond = Infinity;
  for (let step = CHUNK_BYTES; beyond > reached; step *= 2) {
    const offset = reached + Math.min(step, Math.max(0, Math.floor((beyond - reached - CHUNK_BYTES) / 2)));
    const { bytes, end } = await read(offset);
    if (bytes.length === 0) beyond = offset;
    else if (bytes.length < CHUNK_BYTES) return end;
    else reached = end;
  }
  return reached;
}

function extended(tail, chunk) {
  const bytes = new Uint8Array(tail.bytes.length + chunk.bytes.length);
  bytes.set(tail.bytes);
  bytes.set(chunk.bytes, tail.bytes.length);
  return { ...chunk, bytes: bytes.slice(-KEPT_BYTES) };
}

// Takes the tail that was last read, and resolves to the present one. A tail has the last `bytes`, and
// the offset of their `end`.
export async function readTail(id, stream, tail) {
  const read = (offset) => readChunk(id, stream, offset);
  const chunk = await read(tail.end);
  // A new run starts again at the first byte.
  if (tail.end > 0 && chunk.attempt !== tail.attempt) return readTail(id, stream, NO_OUTPUT);
  if (chunk.bytes.length < CHUNK_BYTES) return extended(tail, chunk);
  return extended(NO_OUTPUT, await read(await findEnd(read, chunk.end) - KEPT_BYTES));
}
