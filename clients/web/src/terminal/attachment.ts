/** Joins a terminal to a process, across broken connections: "Attaching" in docs/api.md. */
import type { Terminal } from "@xterm/xterm";
import { type Process, type schema, UnavailableError } from "sandbar";
import { NotRunningError, requireRunning } from "../awake.js";
import { notify } from "../notices.js";
import { mayChange, noticeFailure } from "../session.js";
import { onInput, type Source } from "./input.js";

const HEADER_BYTES = 9;
const RECONNECT_MS = 500;
const NOT_RUNNING_MS = 2000;
/** A browser cannot ping, so a dead connection shows by input that gets no answer. */
const ANSWER_MS = 10_000;
/** Typing claims the size at most this often, as in the CLI. */
const SIZE_STALE_MS = 1000;
const INPUT_PIECE_BYTES = 64 * 1024;
const INPUT_BYTES_MAX = 4 * 1024 * 1024;
/** With more than this still to draw, a repaint is quicker. */
const BACKLOG_BYTES_MAX = 4 * 1024 * 1024;
const RESET = "\x1bc";

export class Attachment {
  private process?: Process;
  private socket?: WebSocket;
  private isLive = false;
  private hasEnded = false;
  /** In the log. Without one, the screen is repainted. */
  private offset?: number;
  private backlog = 0;
  private readonly writer = `console-${crypto.getRandomValues(new BigUint64Array(1)).join("")}`;
  /** What the sandbox has not acknowledged. */
  private unconfirmed: { offset: number; data: Uint8Array; source: Source }[] = [];
  private inputEnd = 0;
  private lastCheck = Promise.resolve();
  private sizeClaimedAt = -Infinity;
  private timer?: number;

  constructor(
    private readonly sandbox: string,
    private readonly terminal: Terminal,
    private readonly report: (status: string) => void,
  ) {
    onInput(terminal, (data, source) => this.take(data, source));
    terminal.onResize(() => this.ifRunning(() => this.claimSize()));
  }

  /** Call it once. What is typed before is held for the process. */
  join(process: Process): void {
    this.process = process;
    void this.connect();
  }

  /** Repaints at the process's size, if that is not ours. */
  adoptSize({ rows, cols }: schema.TerminalSize): void {
    if (!this.isLive || (rows === this.terminal.rows && cols === this.terminal.cols)) return;
    this.terminal.resize(cols, rows);
    this.repaint();
  }

  /** The process goes on. */
  leave(): void {
    const count = this.unconfirmed.reduce((sum, { data, source }) => sum + (source === "user" ? data.length : 0), 0);
    const amount = count === 1 ? "byte" : `${count} bytes`;
    if (count > 0 && !this.hasEnded) notify(`The last ${amount} that you typed in sandbox ${this.sandbox} may not have arrived`);
    this.end();
  }

  private end(): void {
    this.hasEnded = true;
    this.drop();
  }

  /** For what is not worth waking the sandbox. The acts keep their order. */
  private ifRunning(act: () => void): void {
    this.lastCheck = this.lastCheck.then(() => requireRunning(this.sandbox)).then(act, noticeFailure);
  }

  /** Makes the process's terminal the size of ours, which another client may have changed. */
  private claimSize(): void {
    const { rows, cols } = this.terminal;
    if (!this.isLive || !mayChange) return;
    this.sizeClaimedAt = performance.now();
    this.socket?.send(JSON.stringify({ type: "resize", rows, cols }));
  }

  private drop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.socket) this.socket.onmessage = this.socket.onclose = null;
    this.socket?.close();
    this.isLive = false;
  }

  private reconnect(status = "Reconnecting…", delayMs = RECONNECT_MS): void {
    this.drop();
    if (this.hasEnded) return;
    this.report(status);
    this.timer = setTimeout(() => void this.connect(), delayMs);
  }

  private repaint(): void {
    this.offset = undefined;
    this.reconnect();
  }

  private async connect(): Promise<void> {
    try {
      // A resize would wake it, and so would attaching as a writer.
      if (mayChange) await requireRunning(this.sandbox);
      if (this.hasEnded) return;
      const { offset, writer, terminal } = this;
      // The repaint is drawn for this size. A process that has ended takes no resize.
      if (offset === undefined && mayChange) await this.process!.resize({ rows: terminal.rows, cols: terminal.cols }).catch(() => {});
      const url = await this.process!.attachUrl({ offset, repaint: offset === undefined, writer: mayChange ? writer : undefined });
      if (this.hasEnded) return;
      this.socket = Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
      this.socket.onclose = () => this.reconnect();
      this.socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
        typeof data === "string" ? this.obey(JSON.parse(data) as schema.ServerMessage) : this.draw(data);
    } catch (error) {
      noticeFailure(error);
      if (error instanceof UnavailableError) this.reconnect();
      else if (error instanceof NotRunningError) this.reconnect(error.message, NOT_RUNNING_MS);
      else this.report((error as Error).message);
    }
  }

  private draw(message: ArrayBuffer): void {
    const data = new Uint8Array(message, HEADER_BYTES);
    this.offset = Number(new DataView(message).getBigUint64(1)) + data.length;
    this.backlog += data.length;
    this.terminal.write(data, () => (this.backlog -= data.length));
    if (this.backlog > BACKLOG_BYTES_MAX) this.repaint();
  }

  private obey(message: schema.ServerMessage): void {
    switch (message.type) {
      case "hello":
        this.isLive = true;
        this.report(mayChange ? "Connected" : "Watching");
        this.confirm(message.input_offset ?? 0);
        for (const piece of this.unconfirmed) this.send(piece);
        return this.offset === undefined ? undefined : this.claimSize();
      case "repaint":
        this.offset = message.offset;
        if (!mayChange && message.cols && message.rows) this.terminal.resize(message.cols, message.rows);
        return this.terminal.write(RESET + message.data);
      case "input_ack":
        return this.confirm(message.offset ?? 0);
      case "gap":
        this.offset = message.to;
        return this.report("Retention has dropped some output");
      case "exit":
        return this.report(typeof message.exit_code === "number" ? `Exited with ${message.exit_code}` : "Lost with its sandbox");
      case "end":
        return this.end();
      case "error":
        return this.report(message.message ?? "");
    }
  }

  private take(input: Uint8Array, source: Source): void {
    if (source === "focus") return this.ifRunning(() => this.type(input, source));
    // Every attached terminal answers, and a program takes all but the first answer for keys.
    if (source === "answer" && document.hidden) return;
    if (source === "user" && performance.now() - this.sizeClaimedAt >= SIZE_STALE_MS) this.claimSize();
    this.type(input, source);
  }

  private type(input: Uint8Array, source: Source): void {
    if (this.hasEnded) return;
    if (this.inputEnd + input.length - (this.unconfirmed[0]?.offset ?? this.inputEnd) > INPUT_BYTES_MAX)
      return this.report("Not sent: more than 4 MiB of input would be waiting");
    for (let at = 0; at < input.length; at += INPUT_PIECE_BYTES) {
      const piece = { offset: this.inputEnd, data: input.subarray(at, at + INPUT_PIECE_BYTES), source };
      this.inputEnd += piece.data.length;
      this.unconfirmed.push(piece);
      if (this.isLive) this.send(piece);
    }
  }

  private send({ offset, data }: { offset: number; data: Uint8Array }): void {
    const message = new Uint8Array(HEADER_BYTES + data.length);
    new DataView(message.buffer).setBigUint64(1, BigInt(offset));
    message.set(data, HEADER_BYTES);
    this.socket?.send(message);
    this.timer ??= setTimeout(() => this.reconnect(), ANSWER_MS);
  }

  private confirm(end: number): void {
    this.unconfirmed = this.unconfirmed.filter(({ offset, data }) => offset + data.length > end);
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
