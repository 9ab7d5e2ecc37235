// Says in the header whether the page is live, and takes the colour from what is not.

import { byId, show } from "./dom.js";
import { isPaused, setPaused, watchFeeds } from "./feed.js";
import { dayAndTime } from "./format.js";
import { list } from "./job_list.js";
import { overview } from "./overview.js";

function warning() {
  const dated = (feed) => (feed.answered ? ` What is shown is from ${dayAndTime(feed.asked.wall)}.` : "");
  if (overview.trouble) return `${overview.trouble}.${dated(overview)}`;
  return list.trouble && `The list of jobs is not live. ${list.trouble}.${dated(list)}`;
}

function verdict() {
  if (isPaused()) return ["Paused", "warn"];
  if (overview.trouble || list.trouble) return ["Not live", "bad"];
  if (!byId("refusal").hidden) return ["No access", "warn"];
  return overview.answered ? ["Live", "good"] : ["Connecting", "soft"];
}

function showLiveness() {
  const [word, tone] = verdict();
  show("live", word);
  byId("live").className = tone;
  show("warning", warning());
  byId("warning").classList.toggle("warning", warning() !== "");
  byId("overview").classList.toggle("stale", !overview.isLive);
  byId("list").classList.toggle("stale", !list.isLive);
}

export function startLiveness() {
  byId("pause").addEventListener("click", () => {
    setPaused(!isPaused());
    show("pause", isPaused() ? "Resume" : "Pause");
  });
  watchFeeds(showLiveness);
}
