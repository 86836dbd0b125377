import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";

/** A manifest without what only building needs. This file runs from build/test. */
function installed(path: string): object {
  const manifest = JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));
  return { ...manifest, scripts: undefined, devDependencies: undefined, private: undefined };
}

it("installs the same package from the repository's root", () => {
  assert.deepEqual(installed("../../../../package.json"), installed("../../package.json"));
});
