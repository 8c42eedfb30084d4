/// <reference lib="esnext.disposable" preserve="true" />
export type { Api } from "./api.js";
export { Sandbar } from "./client.js";
export { type ClientOptions, paginate } from "./connection.js";
export * from "./errors.js";
export type { FileEvent, Files } from "./files.js";
export type { Chunk, OutputOptions, Process, Result } from "./process.js";
export type { Command, Sandbox, StartOptions } from "./sandbox.js";
export type * as schema from "./schema.js";
export type { Body, Bytes, CallOptions, Transport } from "./transport.js";
