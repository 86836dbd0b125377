// A home, a scripted model and an OpenCode server, for one group of tests.

import { after, before } from "node:test";

import { type Config, Home } from "./home.js";
import { ScriptedModel } from "./model.js";
import { Server, type Version } from "./opencode.js";

export interface Stage {
  home: Home;
  model: ScriptedModel;
  server: Server;
}

/** Call it inside `describe`. `prepare` runs before the server starts, and may add to opencode.json. */
export function stage(version: Version, prepare: (home: Home) => Config = () => ({})): Stage {
  const [home, model, server] = [new Home(), new ScriptedModel(), Server.of(version)];
  before(async () => {
    home.configure(await model.start(), prepare(home));
    await server.start(home);
  });
  after(async () => {
    await server.kill();
    model.stop();
    home.remove();
  });
  return { home, model, server };
}
