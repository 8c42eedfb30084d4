/* eslint-disable no-control-regex -- control characters are this file's subject */

const ESCAPE_SEQUENCE = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(\x07|\x1b\\)|[ -/]+[0-~]|(?![[\]PX^_])[0-~])/g;
const UNFINISHED_SEQUENCE = /\x1b(\[[0-?]*)?$/;
/** With those that reorder text, by which a name could pass for another. */
const CONTROL = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

function spelledOut(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u${code.toString(16).padStart(4, "0")}`;
}

/** One line, in which every character can be seen. */
export function visible(text: string): string {
  return String(text).replace(CONTROL, spelledOut);
}

/** The same for several lines. */
export function visibleLines(text: string): string {
  return text.replace(/\r+\n?/g, "\n").replace(CONTROL, (each) => ("\n\t".includes(each) ? each : spelledOut(each)));
}

/** A program's output, without its colours and cursor movements. */
export function plainOutput(text: string): string {
  return visibleLines(text.replace(ESCAPE_SEQUENCE, ""));
}

/** The same for a match and what is around it. An escape sequence is dropped whole, even if the match cuts it. */
export function plainMatch(before: string, match: string, after: string): [string, string, string] {
  const text = (before + match + after).replace(UNFINISHED_SEQUENCE, "");
  const sequences = [...text.matchAll(ESCAPE_SEQUENCE)];
  const outside = (at: number) => sequences.find(({ index, 0: { length } }) => index < at && at < index + length)?.index ?? at;
  const start = outside(before.length);
  const end = outside(before.length + match.length);
  return [plainOutput(text.slice(0, start)), plainOutput(text.slice(start, end)), plainOutput(text.slice(end))];
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function fileCount(count: number): string {
  return `${count} ${count === 1 ? "file" : "files"}`;
}

export function bytes(count: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  const scaled = count / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${units[power]}`;
}

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (seconds < 60) return `${seconds < 10 ? (ms / 1000).toFixed(1) : seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** The time of day if it is today, and else the date too. */
export function moment(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}
