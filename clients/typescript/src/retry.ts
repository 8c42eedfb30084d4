import type { Connection } from "./connection.js";
import { SandbarError, UnavailableError } from "./errors.js";

const FIRST_DELAY_MS = 10;
const LONGEST_DELAY_MS = 2000;
/** A server that asks for a longer pause has no room, which the caller should hear at once. */
const RETRY_AFTER_MAX_S = 10;
/** For a server that has never answered, whose address is probably wrong, and for cleaning up. */
export const SHORT_PATIENCE_MS = 3000;
/** So that a machine that was asleep tries again before it gives up. */
const FEWEST_TRIES = 3;

/** The connection carried nothing for too long. */
export class StallError extends UnavailableError {}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    signal?.throwIfAborted();
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}

/** Decides whether and when one call is tried again. */
export class Retry {
  /** Doubles with each stall, since the server may only be slow. */
  stallMs: number;
  private failures = 0;
  private since = 0;

  constructor(
    private readonly connection: Connection,
    readonly signal?: AbortSignal,
    private readonly isCleanup = false,
  ) {
    this.stallMs = connection.stallMs;
  }

  progressed(): void {
    this.failures = 0;
    this.stallMs = this.connection.stallMs;
  }

  /** Returns when it is time for the next try, or throws. */
  async after(error: unknown): Promise<void> {
    this.signal?.throwIfAborted();
    const askedS = (error instanceof SandbarError && error.retry_after_s) || 0;
    if (askedS > RETRY_AFTER_MAX_S || !(askedS > 0 || error instanceof UnavailableError)) throw error;
    if (error instanceof StallError && (await this.connection.isHealthy(this.signal))) {
      this.failures = 0;
      this.stallMs = Math.min(2 * this.stallMs, 16 * this.connection.stallMs);
      return;
    }
    if (this.failures++ === 0) this.since = performance.now();
    const { hasAnswered, hasGivenUp, reconnectMs } = this.connection;
    const isBrief = !hasAnswered || (this.isCleanup && hasGivenUp);
    const patienceMs = isBrief ? Math.min(reconnectMs, SHORT_PATIENCE_MS) : reconnectMs;
    if (this.failures >= FEWEST_TRIES && performance.now() - this.since >= patienceMs) {
      this.connection.hasGivenUp = true;
      throw error;
    }
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** this.failures, LONGEST_DELAY_MS);
    await sleep(1000 * askedS || delayMs * (0.5 + Math.random() / 2), this.signal);
  }
}
