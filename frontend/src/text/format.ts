// Numbers and times, for people.

const whole = new Intl.NumberFormat("en");
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 4 });
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** An agent may name a leap second, which RFC 3339 has and `Date` has not. */
const parse = (time: string) => Date.parse(time.replace(":60", ":59"));

export const formatCount = (count: number) => whole.format(count);
export const formatCompact = (count: number) => compact.format(count);
export const formatCost = (usd: number) => dollars.format(usd);
export const formatMoment = (time: string) => moment.format(parse(time));
export const formatClock = (time: string) => clock.format(parse(time));
export const formatDay = (date: string) => day.format(parse(date));
export const formatTimeOfDay = (time: string) => timeOfDay.format(parse(time));
export const plural = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatRelative(time: string, now: number): string {
  const offset = parse(time) - now;
  if (Math.abs(offset) < 45_000) return "just now";
  const minutes = Math.round(Math.abs(offset) / 60_000);
  const hours = Math.round(minutes / 60);
  const span = minutes < 60 ? `${minutes}m` : hours < 48 ? `${hours}h` : `${Math.round(hours / 24)}d`;
  return offset < 0 ? `${span} ago` : `in ${span}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export function formatSize(change: { files_changed: number; insertions: number; deletions: number }): string {
  if (change.files_changed === 0) return "Empty";
  return `${plural(change.files_changed, "file")}, +${formatCount(change.insertions)} −${formatCount(change.deletions)}`;
}
