/** The page holds one small part of a log at a time. */
import type { schema } from "sandbar";
import { client } from "../session.js";

const PAGE_BYTES = 64 * 1024;
/** A page is cut at a line's end, if there is one this near. */
const LINE_BYTES = 1024;
const NEWLINE = 10;
const ESCAPE = 27;

export type Place =
  | { at: "end" }
  | { at: "from" | "before"; offset: number }
  | { at: "match"; offset: number; length: number };

export interface Page {
  place: Place;
  from: number;
  to: number;
  data: Uint8Array;
}

/** The runs of bytes between the gaps. */
function keptRanges({ gaps, output_bytes }: schema.Process): schema.Gap[] {
  const starts = [0, ...gaps.map((gap) => gap.to)];
  return starts.map((from, i) => ({ from, to: gaps[i]?.from ?? output_bytes })).filter(({ from, to }) => from < to);
}

function startsCharacter(byte: number): boolean {
  return (byte & 0xc0) !== 0x80;
}

/** The first place in `data` that splits no line, or else no escape sequence, or else no character. */
function firstCut(data: Uint8Array): number {
  const near = data.subarray(0, LINE_BYTES);
  if (near.includes(NEWLINE)) return near.indexOf(NEWLINE) + 1;
  return near.includes(ESCAPE) ? near.indexOf(ESCAPE) : Math.max(near.findIndex(startsCharacter), 0);
}

/** The last such place. */
function lastCut(data: Uint8Array): number {
  const near = data.subarray(-LINE_BYTES);
  const start = data.length - near.length;
  if (near.includes(NEWLINE)) return start + near.lastIndexOf(NEWLINE) + 1;
  return start + (near.includes(ESCAPE) ? near.lastIndexOf(ESCAPE) : Math.max(near.findLastIndex(startsCharacter), 0));
}

export async function loadPage(process: schema.Process, place: Place, signal: AbortSignal): Promise<Page> {
  const offset = place.at === "end" ? process.output_bytes : place.offset;
  const isBackward = place.at === "end" || place.at === "before";
  const ranges = keptRanges(process);
  const range = isBackward ? ranges.findLast(({ from }) => from < offset) : ranges.find(({ to }) => to > offset);
  if (!range) return { place, from: offset, to: offset, data: new Uint8Array() };

  const lead = place.at === "match" ? PAGE_BYTES / 2 : 0;
  const from = Math.max(range.from, isBackward ? Math.min(offset, range.to) - PAGE_BYTES : offset - lead);
  const to = Math.min(range.to, isBackward ? offset : from + PAGE_BYTES);
  const data = await client.api.readOutput({ sandbox: process.sandbox, process: process.id, offset: from, limit: to - from }, { signal });

  const head = place.at !== "from" && from > range.from ? firstCut(data) : 0;
  const end = !isBackward && to < range.to ? lastCut(data) : data.length;
  return { place, from: from + head, to: from + end, data: data.subarray(head, end) };
}
