// Packs a release: one package for each platform's addon, and the main package, which has none.
//
// Usage: node scripts/pack-release.mjs ADDONS OUT
// ADDONS holds the `native/<platform>-<arch>.node` that scripts/build.mjs made on each platform.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const [addons, out] = process.argv.slice(2).map((path) => resolve(path));
const files = out ? readdirSync(addons).filter((file) => file.endsWith(".node")) : [];
if (files.length === 0) {
  console.error("Usage: node scripts/pack-release.mjs ADDONS OUT, where ADDONS holds files such as linux-x64.node");
  process.exit(2);
}
const root = fileURLToPath(new URL("..", import.meta.url));
const main = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * @param {object} manifest
 * @param {string[]} contents files and folders to put at the package's root
 */
function pack(manifest, contents) {
  const folder = mkdtempSync(join(tmpdir(), "opencode-hermes-"));
  for (const path of [...contents, join(root, "LICENSE")]) {
    cpSync(path, join(folder, basename(path)), { recursive: true });
  }
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  execFileSync("npm", ["pack", "--loglevel=warn", "--pack-destination", out], { cwd: folder, stdio: "inherit" });
  rmSync(folder, { recursive: true });
}

mkdirSync(out, { recursive: true });
const optionalDependencies = {};
for (const file of files) {
  const platform = basename(file, ".node");
  const [os, cpu] = platform.split("-");
  const { version, license } = main;
  const name = `${main.name}-${platform}`;
  const description = `The ${platform} addon of ${main.name}`;
  const libc = os === "linux" ? ["glibc"] : undefined;
  pack({ name, version, description, license, main: file, os: [os], cpu: [cpu], libc }, [join(addons, file)]);
  optionalDependencies[name] = version;
}
pack({ ...main, scripts: undefined, devDependencies: undefined, optionalDependencies }, [
  join(root, "dist"),
  join(root, "README.md"),
]);
