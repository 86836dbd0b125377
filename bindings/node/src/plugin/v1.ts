// The plugin's hooks for OpenCode 1.x.

import { CUSTOM_REVIEW_TEMPLATE, marked, REFLECT, REVIEW } from "./commands.js";
import { type Host, MODEL_SHELL_VARIABLE, type ModelChoice, Reflector, type Tool } from "./reflector.js";
import { toast } from "./toast.js";
import type * as Api from "./v1-api.js";
import { AGENT, AGENT_NAME, ChildSessions, dataOf } from "./v1-model.js";

/** Only a conversation's system prompt has this block; those for titles and summaries do not. */
const CONVERSATION_SIGN = "<env>";

export function hooks({ client, directory }: Api.Input): Api.Hooks {
  const isRun = process.argv.slice(2).includes("run");
  const children = new ChildSessions(client);
  const currentModels = new Map<string, ModelChoice>();
  const childSessions = new Set<string>();

  const host: Host = {
    directory,
    outlivesTurn: () => !isRun,
    async root(id) {
      const { parentID } = dataOf(await client.session.get({ path: { id } }));
      return parentID ? host.root(parentID) : id;
    },
    async model(session, chosen) {
      const model = chosen ?? currentModels.get(session);
      if (!model) throw new Error("This session has no model yet. Send a message in it, then try again.");
      return children.lend(session, model);
    },
    async announce(notice) {
      if (isRun) console.error(notice.text);
      else await client.tui.showToast({ body: toast(notice) });
    },
  };
  const reflector = new Reflector(host);
  // A server may have no terminal yet, and says its news after the first turn instead.
  if (!process.argv.slice(2).some((word) => ["run", "serve", "web", "acp"].includes(word))) reflector.greet();

  /** The host runs a model turn after every command, so the model is told what to make of it. */
  const withRelay = (text: string): Api.Part[] => {
    const instruction = reflector.relayInstruction();
    const hidden = instruction ? [{ type: "text", text: marked(instruction), synthetic: true }] : [];
    return [{ type: "text", text }, ...hidden];
  };

  return {
    async config(config) {
      const commands = (config.command ??= {});
      for (const { name, ...command } of [REFLECT, REVIEW]) commands[name] ??= command;
      (config.agent ??= {})[AGENT_NAME] = AGENT;
    },

    // The host reads this at the first prompt, so the addon does not load at start-up.
    get tool() {
      return Object.fromEntries(reflector.tools().map((tool) => [tool.name, hostTool(tool)]));
    },

    // From `args` alone the host marks every argument as required.
    async "tool.definition"({ toolID }, output) {
      const tool = reflector.tools().find(({ name }) => name === toolID);
      if (tool) output.jsonSchema = tool.parameters;
    },

    // Only a typed command comes here, never a message or a tool call: this is the person's consent.
    async "command.execute.before"({ command, arguments: typed }, { parts }) {
      const template = parts[0]?.text ?? parts[0]?.prompt ?? "";
      const isReflect = command === REFLECT.name && template.startsWith(REFLECT.template);
      if (isReflect && !typed.trim()) {
        parts.splice(0, parts.length, ...withRelay(REFLECT.template));
      } else if (isReflect || (command === REVIEW.name && isReviewTemplate(template))) {
        const text = await (isReflect ? reflector.addLesson(typed) : reflector.review(typed));
        if (isRun) console.error(text);
        parts.splice(0, parts.length, ...withRelay(marked(text)));
      }
    },

    // `/reflect` starts here, the first hook to know which model the person has selected.
    async "chat.message"({ sessionID }, { message, parts: [first] }) {
      if (childSessions.has(sessionID)) return;
      currentModels.set(sessionID, message.model);
      if (first?.text === REFLECT.template) first.text = marked(await reflector.reflect(sessionID));
    },

    async "experimental.chat.system.transform"({ sessionID = "" }, { system }) {
      const own = children.systemPrompt(sessionID);
      if (own !== undefined) {
        system.splice(0, system.length, own);
        return;
      }
      // A subagent may be denied the tool, and this hook is not told which tools it has.
      if (childSessions.has(sessionID) || !system[0]?.includes(CONVERSATION_SIGN)) return;
      const think = reflector.think();
      // Appended, because some chat templates reject a second system message.
      if (think) system[0] += `\n\n${think.guidance}`;
    },

    "experimental.session.compacting": ({ sessionID }) => children.refuseCompaction(sessionID),

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const refusal = await reflector.refusal(sessionID, tool, args);
      if (refusal) throw new Error(refusal);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      const outcome = { output: result?.output, exit_code: result?.metadata?.exit };
      const reminder = await reflector.reminder(sessionID, tool, args, outcome);
      if (reminder && result) result.output += `\n\n${reminder}`;
    },

    async "shell.env"(_, { env }) {
      env[MODEL_SHELL_VARIABLE] = "1";
    },

    async event({ event: { type, properties } }) {
      const { sessionID = "", info, error } = properties;
      if (type === "session.created" && info?.parentID) childSessions.add(info.id);
      if (type === "session.error") children.noteError(sessionID, error);
      if (type === "session.idle" && currentModels.has(sessionID)) reflector.turnEnded(sessionID);
    },

    dispose: () => reflector.dispose(),
  };
}

function isReviewTemplate(text: string): boolean {
  return text.startsWith(REVIEW.template) || text.startsWith(CUSTOM_REVIEW_TEMPLATE);
}

function hostTool({ description, parameters, run }: Tool): Api.Tool {
  return {
    description,
    args: parameters.properties ?? {},
    execute: (input, { sessionID, abort }) => run(input, sessionID, abort),
  };
}
