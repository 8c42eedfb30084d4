import type * as schema from "./schema.js";

/** Every failure but an abort. `code` is the server's, also where no subclass stands for it. */
export class SandbarError extends Error {
  readonly code: string;
  /** Where to continue, if the server says so. */
  readonly offset?: number;
  readonly retry_after_s?: number;

  constructor({ code, message, offset, retry_after_s }: schema.Error, options?: { cause?: unknown }) {
    super(message, options);
    this.name = new.target.name;
    this.code = code;
    this.offset = offset;
    this.retry_after_s = retry_after_s;
  }
}

export class InvalidRequestError extends SandbarError {}
export class UnauthorizedError extends SandbarError {}
export class ForbiddenError extends SandbarError {}
export class NotFoundError extends SandbarError {}
export class ConflictError extends SandbarError {}
/** The sandbox has expired, or retention has dropped the output before `offset`. */
export class GoneError extends SandbarError {}
export class PreconditionFailedError extends SandbarError {}
export class LimitReachedError extends SandbarError {}
/** The server stayed away. A change may or may not have been made. */
export class UnavailableError extends SandbarError {}

/** The process has no exit code, because its sandbox ended first. */
export class ProcessLostError extends SandbarError {
  constructor(readonly process: schema.Process) {
    super({ code: "process_lost", message: `process ${process.id} was lost: ${process.reason}` });
  }
}

const classes = new Map([
  ["invalid_request", InvalidRequestError],
  ["unauthorized", UnauthorizedError],
  ["forbidden", ForbiddenError],
  ["not_found", NotFoundError],
  ["conflict", ConflictError],
  ["gone", GoneError],
  ["precondition_failed", PreconditionFailedError],
  ["limit_reached", LimitReachedError],
  ["unavailable", UnavailableError],
  ["timeout", UnavailableError],
]);

/** @internal */
export function errorFrom(error: schema.Error, cause?: unknown): SandbarError {
  return new (classes.get(error.code) ?? SandbarError)(error, cause === undefined ? {} : { cause });
}
