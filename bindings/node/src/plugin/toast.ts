// How a notice is shown, and the channel that takes it from a 2.x server to its terminal.

import type { Notice } from "./reflector.js";

const DURATION_MS = 12_000;

export interface Toast {
  title: string;
  message: string;
  variant: "info" | "error";
  duration: number;
  /** Lets a 2.x terminal that shows another session offer to open this one. */
  sessionID?: string;
}

export function toast({ text, failed }: Notice): Toast {
  return { title: "hermes-reflect", message: text, variant: failed ? "error" : "info", duration: DURATION_MS };
}

const OBJECT = { type: "object" };

/** A terminal calls `attach` when it starts, and shows each `toast` event. */
export const CHANNEL = {
  id: "opencode-hermes",
  methods: { attach: { input: OBJECT, output: OBJECT } },
  events: { toast: { schema: OBJECT } },
};
