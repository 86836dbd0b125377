// What the person says in the tests, and what the scripted model makes of it.

export const RULE = {
  said: "No, never use npm in this repository. Always install with pnpm.",
  kind: "principle",
  name: "install-with-pnpm",
  title: "Install with pnpm",
  description: "Use when installing packages.",
  body: "Install packages with pnpm, never with npm, which writes a second lockfile.",
};

export const SKILL = {
  said: "To cut a release, first update the changelog, then tag the commit, and only then publish.",
  kind: "workflow",
  name: "cut-a-release",
  title: "Cut a release",
  description: "Use when cutting a release of this project.",
  body: "1. Update the changelog.\n2. Tag the commit.\n3. Publish.",
};

export function isAnalysis(request: string): boolean {
  return request.startsWith("[hermes-reflect analysis request]");
}

/** Answers a scan or an extraction with the lessons whose words the transcript holds. */
export function analyse(request: string): string {
  const rounds = request.slice(request.lastIndexOf("<transcript>")).split(/^(?=\[R\d+\])/m);
  const found = [RULE, SKILL].flatMap((lesson) => {
    const round = /^\[(R\d+)\]/.exec(rounds.find((text) => text.includes(lesson.said)) ?? "")?.[1];
    return round ? [{ round, ...lesson }] : [];
  });
  if (request.includes('{"nominations"')) {
    const nominations = found.map(({ round, title, body }) => {
      return { rounds: [round], signal: "correction", topic: title, gist: body, repeats: null };
    });
    return JSON.stringify({ nominations });
  }
  const lessons = found.map(({ round, said, ...lesson }) => {
    return { evidence: [{ round, quote: said }], scope: "project", agent_specific: false, relation: null, ...lesson };
  });
  return JSON.stringify({ lessons });
}

/** A lesson's number in the list that `/skill-refresh` shows. */
export function numberOf({ title }: { title: string }, list: string): string {
  const number = new RegExp(`\\[(\\d+)\\] ${title}`).exec(list)?.[1];
  if (!number) throw new Error(`"${title}" is not in:\n${list}`);
  return number;
}
