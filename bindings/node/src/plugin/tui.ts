// The part that OpenCode 2.x loads into its terminal: a server plugin cannot show a toast there.

import { CHANNEL } from "./toast.js";
import type { TerminalContext } from "./v2-api.js";

export default {
  id: CHANNEL.id,

  setup({ client, location, ui }: TerminalContext): () => void {
    const server = client.rpc(CHANNEL);
    // Without this greeting the server merely waits for a reflection instead of detaching it.
    server.attach({}, { location }).catch(() => undefined);
    return server.events.on("toast", ({ data }) => ui.toast.show(data));
  },
};
