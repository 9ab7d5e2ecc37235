// A table of jobs with its pages. The list is one, and an array's elements are another.

import { linkToJob } from "./address.js";
import { requestJson } from "./api.js";
import { enable, html, isEnabled, show } from "./dom.js";
import { Feed } from "./feed.js";

const STATE_TONES = {
  RUN: "good", DONE: "soft", EXIT: "bad", UNKWN: "bad",
  PEND: "warn", PSUSP: "warn", USUSP: "warn", SSUSP: "warn",
};

export const stateOptions = () => Object.keys(STATE_TONES).map((state) => html("option", {}, state));

export const jobLink = (id, prefix) => html("a", { id: `${prefix}-${id}`, href: linkToJob(id), "data-job": id }, id);

export function stateOf(job) {
  if (!job.stale_since) return html("span", { class: STATE_TONES[job.state] }, job.state);
  return html("span", { class: "soft" }, `${job.state} `,
    html("b", { class: "mark", title: "Its cluster is out of reach. This is the last known state." }, "stale"));
}

export class JobTable {
  // `root` holds a tbody and a nav. `filters` gives the query, and `cells` a job's row. `onTurn` is
  // told the starts of the pages up to the one shown.
  constructor(root, { filters, cells, onTurn = () => {} }) {
    Object.assign(this, { root, cells, onTurn, pages: [""], next: null });
    this.feed = new Feed({
      load: () => {
        const query = Object.entries({ ...filters(), after: this.pages[this.pages.length - 1] });
        return requestJson(`jobs?${new URLSearchParams(query.filter(([, value]) => value))}`);
      },
      draw: (page) => this.draw(page, this.summaryOf(page)),
      refuse: (error) => this.clear(error.message),
    });
    this.onPress(".earlier", () => this.pages.slice(0, -1));
    this.onPress(".later", () => [...this.pages, this.next]);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  onPress(selector, pages) {
    const button = this.part(selector);
    button.addEventListener("click", () => isEnabled(button) && this.turnTo(pages()));
  }

  turnTo(pages) {
    this.pages = pages;
    this.setNext(null);
    this.onTurn(pages);
    this.feed.start();
  }

  setNext(next) {
    this.next = next;
    enable(this.part(".earlier"), this.pages.length > 1);
    enable(this.part(".later"), Boolean(next));
  }

  summaryOf({ jobs, next }) {
    if (jobs.length === 0 && next) return `No match up to job ${next}; Later searches on.`;
    if (jobs.length === 0) return this.pages.length > 1 ? "No further job matches." : "No job matches.";
    return `${jobs.length} shown${this.pages.length > 1 || next ? ` on page ${this.pages.length}` : ""}, oldest first.`;
  }

  draw({ jobs, next }, summary) {
    show(this.part("tbody"), ...jobs.map((job) => html("tr", {}, ...this.cells(job))));
    show(this.part(".found"), summary);
    this.setNext(next);
  }

  clear(summary) {
    this.draw({ jobs: [], next: null }, summary);
  }
}
