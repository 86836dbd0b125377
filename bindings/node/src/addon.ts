// Finds and loads the native addon, on first use.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

import { describe, HermesError } from "./error.js";

/** The exports of addon/lib.rs. Every string but a command's arguments is JSON. */
interface Addon {
  Job: new () => {
    run(
      request: string,
      complete: ((prompt: string) => Promise<string>) | undefined,
      query: ((query: string) => string) | undefined,
    ): Promise<string>;
    runCommand(args: string[], process: string): Promise<number>;
    cancel(): void;
  };
  callSync(request: string): string;
}

let loaded: Addon | undefined;

export function addon(): Addon {
  return (loaded ??= load());
}

/** A package built from a clone holds its addon; a release has one package for each platform. */
function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  const bundled = fileURLToPath(new URL(`../native/${platform}.node`, import.meta.url));
  try {
    return createRequire(import.meta.url)(existsSync(bundled) ? bundled : `opencode-hermes-${platform}`);
  } catch (error) {
    throw new HermesError(
      "addon",
      `opencode-hermes cannot load its native addon for ${platform}: ${describe(error).split("\n")[0]}`,
      "Install a tarball built for this platform, or run `npm install` in bindings/node of a clone.",
    );
  }
}
