// A scripted OpenAI-compatible model on loopback.

import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

import { analyse, isAnalysis } from "./lessons.js";

interface Body {
  model: string;
  reasoning_effort?: string;
  messages: { role: string; content: string | { text?: string }[] | null }[];
  tools?: { function: { name: string; parameters: { required?: string[] } } }[];
}

export interface Request {
  kind: "analysis" | "conversation" | "other";
  body: Body;
  /** Every message, joined. */
  text: string;
  system: string;
  last: string;
  tools: string[];
}

export type Answer =
  { text: string; finish?: string } | { tool: string; input: string } | { status: number; message: string };

export class ScriptedModel {
  readonly requests: Request[] = [];
  /** Runs before each analysis request is answered, to delay it or to answer instead. */
  intercept: ((request: Request) => Promise<Answer | undefined>) | undefined;

  readonly #server = createServer(async (incoming, response) => {
    const request = read((await json(incoming)) as Body);
    this.requests.push(request);
    send(await this.#answer(request), response);
  });

  async start(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  of(kind: Request["kind"]): Request[] {
    return this.requests.filter((request) => request.kind === kind);
  }

  latest(kind: Request["kind"]): Request {
    const request = this.of(kind).at(-1);
    if (!request) throw new Error(`the model got no ${kind} request`);
    return request;
  }

  async #answer(request: Request): Promise<Answer> {
    if (request.kind === "analysis") return (await this.intercept?.(request)) ?? { text: analyse(request.text) };
    if (request.kind === "other") return { text: "Release notes" };
    if (request.body.messages.at(-1)?.role === "tool") return { text: "Done." };
    const [, tool, input = "{}"] = /^"?Call (\w+)(?: (\{.*\}))?/.exec(request.last) ?? [];
    return tool ? { tool, input } : { text: "Understood." };
  }
}

function read(body: Body): Request {
  const texts = body.messages.map(({ content }) =>
    Array.isArray(content) ? content.map((part) => part.text).join("\n") : (content ?? ""),
  );
  const text = texts.join("\n");
  const tools = body.tools?.map((tool) => tool.function.name) ?? [];
  return {
    kind: isAnalysis(text) ? "analysis" : tools.length > 0 ? "conversation" : "other",
    body,
    text,
    system: texts.filter((_, index) => body.messages[index]?.role === "system").join("\n"),
    last: texts.at(-1) ?? "",
    tools,
  };
}

function send(answer: Answer, response: ServerResponse): void {
  if ("status" in answer) {
    // The hosts retry an outage for over a minute unless told not to wait.
    response.writeHead(answer.status, { "content-type": "application/json", "retry-after-ms": "1" });
    response.end(JSON.stringify({ error: { message: answer.message } }));
    return;
  }
  const [delta, finish_reason] =
    "tool" in answer
      ? [{ tool_calls: [toolCall(answer.tool, answer.input)] }, "tool_calls"]
      : [{ content: answer.text }, answer.finish ?? "stop"];
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ]) {
    response.write(`data: ${JSON.stringify({ id: "chat", object: "chat.completion.chunk", ...chunk })}\n\n`);
  }
  response.end("data: [DONE]\n\n");
}

function toolCall(name: string, input: string): object {
  return { index: 0, id: `call_${crypto.randomUUID()}`, type: "function", function: { name, arguments: input } };
}
