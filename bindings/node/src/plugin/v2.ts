// The plugin's set-up for OpenCode 2.x.

import { setTimeout as sleep } from "node:timers/promises";

import { CUSTOM_REVIEW_TEMPLATE, marked, REFLECT, REVIEW } from "./commands.js";
import { type Host, MODEL_SHELL_VARIABLE, Reflector } from "./reflector.js";
import { CHANNEL, toast } from "./toast.js";
import type { Context, ModelRef } from "./v2-api.js";

const RETRY_DELAYS_MS = [1_000, 4_000];

/** A private server ends with its one client, which is a terminal or `opencode run --standalone`. */
const isPrivateServer = process.argv.includes("--stdio");
let hasTerminal = false;

export async function setup(context: Context): Promise<() => Promise<void>> {
  let greet: (() => void) | undefined;
  const channel = await context.rpc.register(CHANNEL, {
    async attach() {
      hasTerminal = true;
      greet?.();
      return {};
    },
  });

  // A session has a model of its own only once one is selected; until then its agent's is used.
  const lastUsedModels = new Map<string, ModelRef>();
  await context.session.hook("context", ({ sessionID, model }) => void lastUsedModels.set(sessionID, model));

  const host: Host = {
    directory: context.location.directory,
    outlivesTurn: () => !isPrivateServer || hasTerminal,
    async root(sessionID) {
      const { parentID } = await context.session.get({ sessionID });
      return parentID ? host.root(parentID) : sessionID;
    },
    async model(sessionID, chosen) {
      const model: ModelRef | undefined = chosen
        ? { providerID: chosen.providerID, id: chosen.modelID, variant: chosen.variant }
        : ((await context.session.get({ sessionID })).model ?? lastUsedModels.get(sessionID));
      return {
        name: model ? `${model.providerID}/${model.id}` : "OpenCode's default model",
        // The host's call takes no system prompt.
        complete: async ({ system, user }, signal) => ({
          reply: await generate(context, { prompt: `${system}\n\n${user}`, model }, signal),
        }),
      };
    },
    async announce(notice, sessionID) {
      await channel.events.emit("toast", { ...toast(notice), ...(sessionID && { sessionID }) });
      if (!sessionID) return;
      // Only a terminal shows toasts. A note reaches every client, but would steer a running turn.
      await context.session.wait({ sessionID });
      await addNote(context, sessionID, notice.text);
    },
  };
  const reflector = new Reflector(host);
  greet = () => reflector.greet();
  if (hasTerminal) greet();

  await addCommands(context, host, reflector);
  await addTools(context, reflector);
  await addTriggers(context, reflector);
  await context.shell.hook("create.before", ({ env }) => {
    env[MODEL_SHELL_VARIABLE] = "1";
  });

  const closed = new AbortController();
  // The stream fails only when the host is going away.
  watchTurns(context, closed.signal, (session) => {
    // A shared server also reports the turns of projects that have their own copy of the plugin, or none.
    if (lastUsedModels.has(session)) reflector.turnEnded(session);
  }).catch(() => undefined);
  return async () => {
    closed.abort();
    await reflector.dispose();
  };
}

/** Unlike a session, this call of the host does not retry after a rate limit or an outage. */
async function generate(
  { experimental }: Context,
  request: { prompt: string; model?: ModelRef },
  signal: AbortSignal,
): Promise<{ text: string }> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await experimental.generate.text(request, { signal });
    } catch (error) {
      const { status } = Object(error);
      if (!(status === 429 || status >= 500)) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
  return experimental.generate.text(request, { signal });
}

async function addCommands(context: Context, host: Host, reflector: Reflector): Promise<void> {
  const review = async (typed: string): Promise<string> => {
    const text = await reflector.review(typed);
    await context.skill.reload();
    return text;
  };

  const reflect = (session: string, typed: string): Promise<string> =>
    typed.trim() ? reflector.addLesson(typed) : reflector.reflect(session);

  await context.command.transform((commands) => {
    commands.add({
      name: REFLECT.name,
      description: REFLECT.description,
      execute: async ({ sessionID, prompt }) => addNote(context, sessionID, await reflect(sessionID, prompt.text)),
    });
    commands.add({
      name: REVIEW.name,
      description: REVIEW.description,
      execute: async ({ sessionID, prompt }) => addNote(context, sessionID, await review(prompt.text)),
    });
  });

  // Two commands arrive as plain prompts: `/reflect` from `opencode run`, which has no commands,
  // and a `skill-refresh` that the person defined, which replaces ours.
  await context.session.hook("prompt", async ({ sessionID, prompt }) => {
    let output: string;
    const typed = prompt.text.trim();
    const isReflect = typed.split(/\s/, 1)[0] === `/${REFLECT.name}`;
    if (!isReflect && !prompt.text.startsWith(CUSTOM_REVIEW_TEMPLATE)) return;
    // A subagent's prompt is written by the model.
    if ((await host.root(sessionID)) !== sessionID) return;
    if (isReflect) {
      output = await reflect(sessionID, typed.slice(`/${REFLECT.name}`.length));
    } else {
      output = await review(prompt.text.slice(CUSTOM_REVIEW_TEMPLATE.length).trim());
    }
    prompt.text = marked(`${output}\n\n${reflector.relayInstruction()}`);
  });
}

async function addTools(context: Context, reflector: Reflector): Promise<void> {
  await context.tool.transform((tools) => {
    for (const { name, description, parameters, run } of reflector.tools()) {
      tools.add({
        name,
        description,
        input: parameters,
        // Otherwise the tool is missing from the model's list.
        options: { codemode: false },
        execute: async (input, { sessionID, signal }) => ({ content: await run(input, sessionID, signal) }),
      });
    }
  });
  await context.session.hook("context", ({ system, tools }) => {
    const think = reflector.think();
    if (think && think.name in tools) system.push({ type: "text", text: think.guidance });
  });
}

async function addTriggers({ tool: tools }: Context, reflector: Reflector): Promise<void> {
  await tools.hook("execute.before", async ({ sessionID, tool, input }) => {
    const refusal = await reflector.refusal(sessionID, tool, input);
    if (refusal) throw new Error(refusal);
  });
  await tools.hook("execute.after", async ({ sessionID, tool, input, result }) => {
    if (!result) return;
    const { content = [], metadata } = result;
    const text = await reflector.reminder(sessionID, tool, input, { output: content, exit_code: metadata?.exit });
    if (text)
      result.content = typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }];
  });
}

async function watchTurns(context: Context, signal: AbortSignal, ended: (session: string) => void): Promise<void> {
  for await (const { type, data } of context.event.subscribe({ signal })) {
    if (type === "session.execution.succeeded") ended(data.sessionID);
  }
}

async function addNote({ session }: Context, sessionID: string, text: string): Promise<void> {
  await session.synthetic({ sessionID, text: marked(text), description: text, resume: false });
}
