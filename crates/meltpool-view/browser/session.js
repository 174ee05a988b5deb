// Starts the meltpool binary and a browser, for the test and for the measurements.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const BINARY = process.env.MELTPOOL ?? fileURLToPath(new URL("../../../target/release/meltpool", import.meta.url));

/** A folder that is removed when this process ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "meltpool-twin-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs `meltpool … --serve` on a free port, and waits for its address. @param {string[]} args */
export async function serve(args) {
  const child = spawn(BINARY, [...args, "--serve", "--port", "0"]);
  process.on("exit", () => child.kill("SIGKILL"));
  const exit = once(child, "exit");
  let said = "";
  /** @type {Promise<string>} */
  const url = new Promise((found, failed) => {
    createInterface(child.stderr).on("line", (line) => {
      said += `${line}\n`;
      const address = line.match(/http:\/\/\S+/);
      if (address) found(address[0]);
    });
    child.on("close", () => failed(new Error(`meltpool ended without serving:\n${said}`)));
  });
  return { child, url: await url, exit };
}

/** The Chromium on the path, with a software WebGL and no traffic of its own. */
export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const executablePath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("install Chromium, and put it on the path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--enable-unsafe-swiftshader", "--disable-quic"] });
}

/** A raw 16-bit frame in °C with a round pool, whose radius is in pixels. @param {number} side @param {number} radius */
export function frame(side, radius) {
  const celsius = Uint16Array.from({ length: side * side }, (_, i) => {
    const distance = Math.hypot((i % side) - side / 2, Math.floor(i / side) - side / 2);
    return 800 + 1200 * 2 ** -((distance / radius) ** 2);
  });
  return Buffer.from(celsius.buffer);
}

/** The arguments that monitor such frames on standard input. @param {number} side @param {string} out */
export function liveMonitor(side, out) {
  const camera = ["--thermal", "-", "--raw-size", `${side}x${side}`, "--raw-type", "u16", "--unit", "celsius"];
  return ["monitor", ...camera, "--fps", "25", "--threshold", "1400", "--out", out];
}
