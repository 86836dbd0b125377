// Reflects on a transcript with the Node package and a lent model, and prints the proposals.

import { pathToFileURL } from "node:url";

const [entry, transcript, modelUrl] = process.argv.slice(2);
const { Engine } = await import(pathToFileURL(entry));

async function complete({ system, user }) {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: user },
  ];
  const request = { method: "POST", body: JSON.stringify({ messages }) };
  const { choices } = await (await fetch(`${modelUrl}/chat/completions`, request)).json();
  return { text: choices[0].message.content };
}

const engine = new Engine({ provider: { name: "scripted", complete } });
await engine.reflect({ paths: [transcript] });
console.log(JSON.stringify(await engine.list()));
