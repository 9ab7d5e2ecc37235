// Keeps each part of the page up to date, and knows when it is not.

import { ApiError } from "./api.js";

const SHORTEST_GAP_MS = 2000;
const LONGEST_GAP_MS = 4000;
const STALE_AFTER_MS = 7000;

const running = new Set();
const watchers = [];
let paused = false;

const tellWatchers = () => watchers.forEach((watcher) => watcher());

// One clock stops while the computer sleeps, and the other can be set back, so an age goes by both.
const moment = () => ({ wall: Date.now(), steady: performance.now() });
const since = ({ wall, steady }) => Math.max(Date.now() - wall, performance.now() - steady);

export class Feed {
  // `load` fetches the data, `draw` shows it, and `refuse` shows the gateway's refusal in its place.
  constructor({ load, draw, refuse }) {
    Object.assign(this, { load, draw, refuse, round: 0, timer: 0, lastTook: 0 });
    this.stop();
  }

  // Begins with a new question. What was shown for the last one does not count as its answer.
  start() {
    this.stop();
    this.asked = moment();
    running.add(this);
    this.refresh();
    tellWatchers();
  }

  stop() {
    running.delete(this);
    clearTimeout(this.timer);
    Object.assign(this, { round: this.round + 1, asked: null, answered: false, failure: "" });
  }

  // Asks now, even on a paused page. An answer that is still on its way is dropped.
  async refresh() {
    if (!running.has(this)) return;
    clearTimeout(this.timer);
    const round = ++this.round;
    const began = moment();
    const { data, error } = await this.load().then((data) => ({ data }), (error) => ({ error }));
    if (round !== this.round) return;
    this.planNext(since(began));
    if (error && !error.isRefusal) {
      this.failure = error instanceof ApiError ? error.message : "The gateway's answer cannot be read";
    } else {
      if (error) this.refuse(error);
      else this.draw(data);
      // An answer may be as old as its question.
      if (round === this.round) Object.assign(this, { asked: began, answered: true, failure: "" });
    }
    tellWatchers();
  }

  // A question that is slow twice in a row is costly for the gateway, so it is asked less often.
  planNext(took) {
    const gap = Math.max(SHORTEST_GAP_MS, Math.min(LONGEST_GAP_MS, 4 * Math.min(took, this.lastTook)));
    this.lastTook = took;
    this.timer = setTimeout(() => paused || document.hidden || this.refresh(), gap);
  }

  // Why what it shows may be out of date, or "" if it is live.
  get trouble() {
    if (!running.has(this)) return "";
    if (this.failure) return this.failure;
    if (paused && this.answered) return "The page is paused";
    return since(this.asked) > STALE_AFTER_MS ? "The gateway is slow to answer" : "";
  }

  get isLive() {
    return this.answered && !this.trouble;
  }

  // The age in seconds of what it shows.
  get age() {
    return since(this.asked) / 1000;
  }
}

// The watcher is called whenever a feed may have become live or stale.
export const watchFeeds = (watcher) => watchers.push(watcher);
export const isPaused = () => paused;

function catchUp() {
  tellWatchers();
  if (!paused && !document.hidden) running.forEach((feed) => feed.refresh());
}

export function setPaused(wanted) {
  paused = wanted;
  catchUp();
}

document.addEventListener("visibilitychange", catchUp);
// A gateway that hangs causes no event, so only the clock can show it.
setInterval(tellWatchers, 500);
