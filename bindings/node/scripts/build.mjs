// Builds the package for this machine: dist/ from the TypeScript, native/ from the Rust.
//
// npm cannot install a subfolder of a repository, so the root has the same manifest. `--at-root` fills that.
// HERMES_REFLECT_ADDON names a library that cargo has already built, to use instead of a release build.

import { execFileSync, execSync } from "node:child_process";
import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, realpathSync, rmSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const given = process.env.HERMES_REFLECT_ADDON;
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @returns {string} the path of the library */
function buildAddon() {
  const options = ["--release", "--locked", "--package=opencode-hermes", "--message-format=json-render-diagnostics"];
  let messages;
  try {
    messages = execFileSync("cargo", ["build", ...options], {
      encoding: "utf8",
      maxBuffer: Infinity,
      stdio: ["ignore", "pipe", "inherit"],
    });
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    console.error("Building opencode-hermes needs cargo. Install Rust from https://rustup.rs and try again.");
    process.exit(1);
  }
  const artifacts = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { filenames } = artifacts.findLast(({ target }) => target?.name === "opencode_hermes");
  return filenames.find((name) => /\.(so|dylib|dll)$/.test(name));
}

// `npm install <this folder>` runs this script without installing the folder's own dependencies.
// The flags override those of that outer npm, which arrive through the environment.
if (!existsSync("node_modules/typescript")) {
  execSync("npm ci --prefix=. --global=false --include=dev --ignore-scripts --no-audit --no-fund", {
    stdio: ["ignore", process.stderr, "inherit"],
  });
}

const library = given ?? buildAddon();
// Removed rather than overwritten, which would crash an OpenCode that has the addon loaded.
for (const folder of ["dist", "native"]) rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
chmodSync("dist/cli.js", 0o755);
mkdirSync("native");
copyFileSync(library, `native/${process.platform}-${process.arch}.node`);
copyFileSync("../../LICENSE", "LICENSE");
if (process.argv.includes("--at-root")) {
  for (const folder of ["dist", "native"]) {
    rmSync(`../../${folder}`, { recursive: true, force: true });
    cpSync(folder, `../../${folder}`, { recursive: true });
  }
  unlinkTemporaryClone();
}

/** For `npm install -g git+URL`, npm links the package to its temporary clone, and then unpacks into that. */
function unlinkTemporaryClone() {
  const { npm_config_global_prefix: prefix, npm_package_name: name = "" } = process.env;
  const [clone, installed] = [
    realpathSync("../.."),
    join(prefix ?? "", process.platform === "win32" ? "" : "lib", "node_modules", name),
  ];
  if (!basename(clone).startsWith("git-clone") || !existsSync(installed) || realpathSync(installed) !== clone) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
