// Draws values over time as steps.

import { byId, show, svg } from "./dom.js";

const DIGIT_WIDTH = 7.5;

// `series` maps a class of the style sheet to the function that gives its value in a sample.
export function showChart(id, { samples, series, valueText, timeText }) {
  const { clientWidth: width, clientHeight: height } = byId(id);
  if (samples.length === 0 || width === 0) return show(id);
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const top = Math.max(1, ...Object.values(series).flatMap((of) => samples.map(of)));
  const left = 12 + DIGIT_WIDTH * valueText(top).length;
  const bottom = height - 20;
  const x = (time) => left + (width - 1 - left) * (time - first.time) / Math.max(1, last.time - first.time);
  const y = (value) => bottom - (bottom - 8) * value / top;
  const traces = Object.entries(series).map(([name, of]) => {
    const steps = samples.map((sample) => `H${x(sample.time).toFixed(1)} V${y(of(sample)).toFixed(1)}`);
    const d = `M${left} ${y(of(first))} ${steps.join(" ")} H${width}`;
    return svg("g", { class: name },
      svg("path", { class: "area", d: `${d} V${bottom} H${left} Z` }), svg("path", { class: "trace", d }));
  });
  const label = (text, atX, atY, anchor) => svg("text", { class: "soft", x: atX, y: atY, "text-anchor": anchor }, text);
  const latest = Object.entries(series).map(([name, of]) => `${name} ${valueText(of(last))}`).join(", ");
  show(id, svg("svg", { width, height, role: "img", "aria-label": `Latest: ${latest}. At most ${valueText(top)}.` },
    svg("path", { class: "axis", d: `M${left} ${bottom} H${width}` }), ...traces,
    label(valueText(top), left - 6, 12, "end"), label("0", left - 6, bottom + 4, "end"),
    label(timeText(first.time), left, height - 3, "start"), label(timeText(last.time), width, height - 3, "end")));
}
