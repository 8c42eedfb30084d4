import { useRef } from "preact/hooks";
import { ConflictError, type schema } from "sandbar";
import { bytes } from "./format.js";
import { useLoad } from "./hooks.js";
import { client } from "./session.js";

const USAGE_MS = 3000;
/** Measuring the disk costs more than the rest. */
const DISK_MS = 30_000;

export const USAGE_TITLES = ["CPU", "Memory", "Processes", "Disk"];

/** One text for each of USAGE_TITLES. */
export function useUsage({ id, state }: schema.Sandbox): string[] {
  const last = useRef<{ time: number; cpu_ms: number; diskTime: number; disk: string } | undefined>(undefined);
  const measure = async (signal: AbortSignal) => {
    const before = last.current;
    const disk = !before || performance.now() - before.diskTime > DISK_MS;
    const usage = await client.api.getUsage({ sandbox: id, disk }, { signal });
    const time = performance.now();
    const { cpu_ms, disk_bytes = 0, disk_partial } = usage;
    last.current = disk
      ? { time, cpu_ms, diskTime: time, disk: `${disk_partial ? "over " : ""}${bytes(disk_bytes)}` }
      : { ...before, time, cpu_ms };
    const cpu = before ? `${Math.round((100 * Math.max(cpu_ms - before.cpu_ms, 0)) / (time - before.time))}%` : "…";
    return [cpu, bytes(usage.memory_bytes), String(usage.processes), last.current.disk];
  };
  const isRunning = state === "running";
  const { value, error } = useLoad(async (signal) => (isRunning ? measure(signal) : (last.current = undefined)), [isRunning], USAGE_MS);
  // A conflict is a snapshot, or a suspend that `state` is about to show.
  return isRunning && value && (!error || error instanceof ConflictError) ? value : USAGE_TITLES.map(() => "–");
}
