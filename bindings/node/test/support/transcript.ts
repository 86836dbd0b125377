/** A Claude Code session in which the person says these things. */
export function claudeTranscript(cwd: string, turns: string[]): string {
  const messages = turns.flatMap((words) => [
    { role: "user", content: words },
    { role: "assistant", content: [{ type: "text", text: "Understood." }], stop_reason: "end_turn" },
  ]);
  const records = messages.map((message, index) => ({
    type: message.role,
    uuid: `message-${index}`,
    parentUuid: index === 0 ? null : `message-${index - 1}`,
    sessionId: "session-1",
    timestamp: new Date(Date.UTC(2026, 0, 5, 9, index)).toISOString(),
    cwd,
    message,
  }));
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}
