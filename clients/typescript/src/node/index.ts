import { Sandbar as Portable } from "../client.js";
import { discover, type NodeOptions } from "./discover.js";

export * from "../index.js";
export type { NodeOptions };

export class Sandbar extends Portable {
  /** What is not given comes from the environment, as for the `sandbar` command. */
  constructor(options: NodeOptions = {}) {
    super(discover(options));
  }
}
