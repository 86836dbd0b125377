// Passes Pi's events to hermes-reflect. `hermes-reflect setup` writes this file, and removes it again.

import { execFile } from "node:child_process";

const PROGRAM: string[] = [];
const PATIENCE_MS = 10_000;

type Block = { type: string; text?: string };
type Answer = { refusal?: string | null; for_model?: string | null; for_person?: string | null };

interface Event {
  toolName?: string;
  input?: unknown;
  content?: Block[];
  isError?: boolean;
  outcome?: string;
}

interface Context {
  cwd: string;
  hasUI: boolean;
  ui: { notify(text: string): void };
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
}

interface Pi {
  on(name: string, handle: (event: Event, context: Context) => Promise<unknown>): unknown;
}

/** Pi takes an exception for a refusal, so any failure is an empty answer. */
async function ask(name: string, event: Event, { cwd, hasUI, sessionManager }: Context): Promise<Answer> {
  try {
    const [program = "", ...words] = PROGRAM;
    const fields = JSON.stringify({
      cwd,
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
      unattended: !hasUI,
      status: event.outcome,
      tool_name: event.toolName,
      tool_input: event.input,
      tool_response: { output: event.content, exit_code: Number(event.isError), error: event.isError || null },
    });
    const printed = await new Promise<string>((resolve) => {
      const options = { timeout: PATIENCE_MS, windowsHide: true };
      const { stdin } = execFile(program, [...words, "hook", "pi", name], options, (_, output) => resolve(output));
      stdin?.on("error", () => undefined).end(fields);
    });
    return JSON.parse(printed || "{}");
  } catch {
    return {};
  }
}

export default function connect(pi: Pi): void {
  const pass = (name: string, reply?: (answer: Answer, event: Event) => unknown): unknown =>
    pi.on(name, async (event, context) => {
      const answer = await ask(name, event, context);
      if (answer.for_person) context.ui.notify(answer.for_person);
      return reply?.(answer, event) || undefined;
    });

  pass("session_start");
  pass("before_agent_start");
  pass("session_shutdown");
  pass("tool_call", ({ refusal }) => refusal && { block: true, reason: refusal });
  pass("tool_result", ({ for_model }, { content = [] }) => {
    return for_model && { content: [...content, { type: "text", text: `\n\n${for_model}` }] };
  });
  pass("agent_before_settle", ({ refusal }) => {
    const message = { type: "custom_message", customType: "hermes-reflect", content: refusal, display: true };
    return refusal && { entries: [message], continue: true };
  });
}
