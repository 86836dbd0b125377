// The slash commands. They exist without the addon, so that they can report its absence.

/** Begins all that we put in a user message; the engine never takes such text for the person's. */
export const MARKER = "[hermes-reflect]";

export const REFLECT = {
  name: "reflect",
  description: "Look for lessons in this session, or stage the one that you type",
  template: `${MARKER} /reflect`,
};

export const REVIEW = {
  name: "skill-refresh",
  description: "Review proposals and installed lessons",
  template: `${MARKER} /skill-refresh`,
};

/** Some people define `skill-refresh` themselves with this template, and we serve it as our own. */
export const CUSTOM_REVIEW_TEMPLATE = "逐 group 处理 hermes-staging/ 中各待审项。";

export function marked(text: string): string {
  return `${MARKER} ${text}`;
}
