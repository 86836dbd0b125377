// The plugin's entry point. OpenCode 1.x calls `server`, and 2.x calls `setup`.

import type { Hooks, Input } from "./v1-api.js";
import type { Context } from "./v2-api.js";

/** The `command` provider sets this when it starts OpenCode to answer one of our own prompts. */
function isAnalysis(): boolean {
  return process.env["HERMES_REFLECT_ANALYSIS"] === "1";
}

export default {
  id: "opencode-hermes",

  async server(input: Input): Promise<Hooks> {
    return isAnalysis() ? {} : (await import("./v1.js")).hooks(input);
  },

  async setup(context: Partial<Context>): Promise<(() => Promise<void>) | undefined> {
    // 1.x calls this too, with a context that has no sessions.
    if (!context.session || isAnalysis()) return undefined;
    return (await import("./v2.js")).setup(context as Context);
  },
};
