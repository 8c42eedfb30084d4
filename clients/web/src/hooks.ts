import { useEffect, useRef, useState } from "preact/hooks";
import { noticeFailure } from "./session.js";

const LONGEST_PAUSE_MS = 30_000;

export interface Loaded<T> {
  /** The latest that was loaded. It stays while the next is on its way, or has failed. */
  value?: T;
  error?: unknown;
  reload: () => void;
}

/** Loads again when `inputs` change, and every `everyMs` while the page is in view. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[], everyMs?: number): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    let timer: number | undefined;
    const runInView = () => {
      if (document.hidden) document.addEventListener("visibilitychange", runInView, { once: true, signal });
      else void run();
    };
    const run = async () => {
      const began = performance.now();
      let tookMs = 0;
      try {
        const value = await load(signal);
        tookMs = performance.now() - began;
        if (!signal.aborted) setState({ value });
      } catch (error) {
        if (signal.aborted) return;
        noticeFailure(error);
        setState(({ value }) => ({ value, error }));
      }
      // A busy server is asked less often.
      if (everyMs && !signal.aborted) timer = setTimeout(runInView, Math.max(everyMs, Math.min(3 * tookMs, LONGEST_PAUSE_MS)));
    };
    void run();
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [...inputs, reloads, everyMs]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

export interface Action {
  /** Does nothing while another is under way. */
  run: (work: () => Promise<unknown>) => void;
  busy: boolean;
  error?: unknown;
}

/** For what a button does. `after` runs however that ends. */
export function useAction(after?: () => void): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const isBusy = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    isBusy.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      noticeFailure(error);
      setState({ busy: false, error });
    }
    isBusy.current = false;
    after?.();
  };
  return { ...state, run: (work) => void (isBusy.current || run(work)) };
}

/** Does each piece of work after those before it. The work reports its own failures, and never rejects. */
export function useQueue(): { add: (work: () => Promise<void>) => void; length: number } {
  const [length, setLength] = useState(0);
  const last = useRef(Promise.resolve());
  const add = (work: () => Promise<void>) => {
    setLength((count) => count + 1);
    last.current = last.current.then(work).then(() => setLength((count) => count - 1));
  };
  return { add, length };
}

/** The address of a view: `#/SANDBOX/TAB/DETAIL`, or the start of that. */
export function linkTo(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function usePlace(): string[] {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  try {
    return location.hash.slice(2).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}
