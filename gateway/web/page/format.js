// Puts numbers, sizes and times into words.

export const number = (value) => value.toLocaleString();
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (part) => `${Math.round(part * 100)}%`;
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

// A KB is 1,024 bytes, as in the commands.
export function size(bytes) {
  const units = ["bytes", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toLocaleString([], { maximumFractionDigits: 1 })} ${units[power]}`;
}

export function duration(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${number(Math.floor(whole / 3600))} h ${Math.floor(whole / 60) % 60} min`;
}

export const preciseDuration = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : duration(seconds));

// These are in the browser's zone, which may not be the gateway's, so each names it.
const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZoneName: "short" };
export const clockTime = new Intl.DateTimeFormat([], CLOCK).format;
export const dayAndTime = new Intl.DateTimeFormat([], { month: "short", day: "numeric", ...CLOCK }).format;

let gatewayAhead = 0;

export function setGatewayClock(time) {
  gatewayAhead = time - Date.now();
}

// How long ago a time of the gateway was, by the gateway's clock, since the browser's may be wrong.
export const ageOf = (time) => duration((Date.now() + gatewayAhead - time) / 1000);
