// A program written against the first release. It is compiled and never run, and it only grows:
// if it stops compiling, users' programs do too.

import type * as api from "opencode-hermes";

export type Fields = [
  Pick<api.EngineOptions, "directory" | "env" | "provider">,
  Pick<api.Provider, "name" | "complete">,
  Pick<api.Prompt, "system" | "user" | "schema" | "max_output_tokens">,
  Pick<api.Reply, "text" | "finish" | "input_tokens" | "output_tokens">,
  Pick<api.RunOptions, "offline" | "budget" | "dryRun" | "signal">,
  Pick<api.ReflectOptions, "paths">,
  Pick<api.BatchOptions, "hosts" | "project" | "since" | "idleHours">,
  Pick<api.ImpactOptions, "paths">,
  Pick<api.ApproveOptions, "hosts" | "scope" | "directory" | "force" | "keepBoth">,
  Pick<
    api.Report,
    | "sessions"
    | "unchanged"
    | "too_recent"
    | "rounds"
    | "model"
    | "staged"
    | "updated"
    | "waiting"
    | "unextracted"
    | "dropped"
    | "skipped"
    | "warnings"
    | "failures"
    | "interrupted"
    | "prompts"
    | "estimated_tokens"
  >,
  Pick<api.Round, "host" | "session" | "time" | "user" | "asides" | "tools" | "score">,
  Pick<api.Evidence, "host" | "session" | "speaker" | "quote" | "time">,
  Pick<
    api.Proposal,
    | "id"
    | "kind"
    | "title"
    | "status"
    | "scope"
    | "hosts"
    | "project"
    | "batch"
    | "path"
    | "text"
    | "diff"
    | "conflict"
    | "targets"
    | "tokens"
    | "warnings"
    | "rating"
    | "reason"
    | "evidence"
  >,
  Pick<api.Decision, "action" | "ids" | "written" | "notes">,
  Pick<
    api.Run,
    "time" | "command" | "model" | "rounds" | "calls" | "input_tokens" | "output_tokens" | "estimated" | "proposals"
  >,
  Pick<
    api.Overview,
    "pending" | "stale" | "waiting" | "approved" | "rejected" | "nominations" | "runs" | "sessions" | "next_batch"
  >,
  Pick<api.Period, "occurrences" | "chances" | "first" | "last">,
  Pick<api.Recurrence, "command" | "before" | "after" | "verdict" | "evidence">,
  Pick<api.LessonImpact, "approved" | "recurrence" | "id" | "kind" | "title" | "tokens">,
  Pick<api.SkillUse, "name" | "path" | "id" | "loads" | "last_loaded" | "unused" | "tokens">,
  Pick<api.Impact, "lessons" | "skills" | "rule_tokens" | "rule_budget" | "advice" | "warnings">,
];

export const hosts: api.Host[] = ["opencode", "hermes", "claude-code", "codex"];
export const kinds: api.Kind[] = ["workflow", "domain", "context", "principle"];
export const scopes: api.Scope[] = ["project", "local", "user"];
export const statuses: api.Status[] = [
  "pending",
  "stale",
  "waiting",
  "approved",
  "rejected",
  "dismissed",
  "merged",
  "superseded",
  "retired",
];

export const provider: api.Provider = {
  name: "mine",
  complete: async ({ system, user, schema, max_output_tokens }, signal) => {
    signal.throwIfAborted();
    const text: string = system + user + Object.keys(schema).join();
    return { text, finish: "cut_off", input_tokens: 1, output_tokens: max_output_tokens };
  },
};

export async function program({ Engine, HermesError }: typeof api, signal: AbortSignal): Promise<unknown[]> {
  const engine: api.Engine = new Engine({ directory: ".", env: { HOME: "." }, provider });
  const run = { offline: true, budget: 1, dryRun: true, signal };
  const reports: api.Report[] = [
    await new Engine().reflect(),
    await engine.reflect({ paths: ["."], ...run }),
    await engine.batch({ hosts, project: ".", since: "30d", idleHours: 0, ...run }),
  ];
  const proposals: api.Proposal[] = [await engine.show("id"), ...(await engine.list({ all: true }))];
  const decisions: api.Decision[] = [
    await engine.approve(["id"]),
    await engine.approve(["id"], { hosts, scope: "user", directory: ".", force: true, keepBoth: true }),
    await engine.reject(["id"], "why"),
    await engine.rate("id", 5),
    await engine.merge(["id", "other"]),
    await engine.retire("id"),
    await engine.undo(),
    await engine.undo("id"),
  ];
  const rounds: api.Round[] = await engine.rounds(["."]);
  const overview: api.Overview = await engine.status();
  const impact: api.Impact = await engine.impact({ paths: ["."], signal });
  const error: { code: string; message: string; hint: string | undefined } = new HermesError("usage", "What", "Hint");
  const texts: (string | null | undefined)[] = [
    reports[0]?.model.name,
    reports[0]?.dropped[0]?.reason,
    reports[0]?.skipped[0]?.path,
    reports[0]?.prompts?.[0]?.user,
    proposals[0]?.conflict?.path,
    proposals[0]?.evidence[0]?.time,
    rounds[0]?.tools[0]?.outcome,
    overview.sessions[0]?.lessons[0]?.title,
    impact.lessons[0]?.recurrence?.verdict,
  ];
  return [decisions, error, texts];
}
