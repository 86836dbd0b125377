// The package's public interface. OpenCode loads the plugin from `./server` instead.

export { Engine } from "./engine.js";
export { HermesError } from "./error.js";
export type * from "./types.js";
