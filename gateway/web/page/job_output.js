// Shows a job's output as text, and follows it.

import { byId, show } from "./dom.js";
import { Feed } from "./feed.js";
import { joined, size } from "./format.js";
import { NO_OUTPUT, readTail } from "./output_tail.js";

// These are the control characters but for tab and newline, and those that reorder text.
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const text = byId("output-text").appendChild(new Text());
let shownJob = "";
let tail = NO_OUTPUT;

function escaped(character) {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
}

function textOf({ bytes, end, ended }) {
  // Either end may fall within a character of several bytes.
  const start = end > bytes.length ? bytes.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80) : 0;
  return new TextDecoder().decode(bytes.subarray(Math.max(0, start)), { stream: !ended })
    .replace(/\r\n?/g, "\n").replace(UNPRINTABLE, escaped);
}

function showText(fresh) {
  const box = byId("output-text");
  const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  // Appending keeps the reader's selection.
  if (fresh.startsWith(text.data)) text.appendData(fresh.slice(text.length));
  else text.data = fresh;
  box.hidden = fresh === "";
  if (isAtEnd) box.scrollTop = box.scrollHeight;
}

function draw(fresh) {
  tail = fresh;
  showText(textOf(tail));
  show("output-note", joined(
    tail.end === 0 && (tail.ended ? "The job wrote nothing here" : "Nothing is written yet"),
    tail.end > tail.bytes.length && `The last ${size(tail.bytes.length)} of ${size(tail.end)}`,
    tail.end > 0 && tail.ended && "The job has ended"));
}

function forget(note) {
  tail = NO_OUTPUT;
  showText("");
  show("output-note", note);
}

// The gateway does not keep an ended job's output for ever, but what was read is still of use.
function refuse(error) {
  if (error.status !== 410 || tail.end === 0) forget(error.message);
  else show("output-note", `${error.message}.${tail.ended ? "" : " Its last lines may be missing here."}`);
}

export const output = new Feed({ load: () => readTail(shownJob, byId("stream").value, tail), draw, refuse });

function restart() {
  forget();
  byId("output").hidden = !shownJob;
  if (shownJob) output.start();
  else output.stop();
}

// With no job, it stops and removes what it drew.
export function showOutput(job) {
  const id = job && !job.array ? job.id : "";
  if (id === shownJob) return;
  shownJob = id;
  byId("stream").value = "stdout";
  restart();
}

byId("stream").addEventListener("change", restart);
