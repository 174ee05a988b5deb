// Prints the delay from a frame's arrival to the page, and the server's memory with stalled viewers.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";

import { frame, launch, liveMonitor, scratch, serve } from "./session.js";

const SIDE = 200;
const FRAMES = [40, 40.5, 41].map((radius) => frame(SIDE, radius));

/** @param {string} name @param {number[]} delays */
function printDelays(name, delays) {
  const sorted = delays.toSorted((a, b) => a - b);
  const [median, high, worst] = [0.5, 0.95, 1].map((share) => sorted[Math.floor(share * (sorted.length - 1))]);
  console.log(`${name}: median ${median} ms, 95th percentile ${high} ms, worst ${worst} ms (${sorted.length} frames)`);
}

/** Writes 25 frames a second, and notes when the page has each and when it has drawn it. */
async function delay() {
  const { child, url } = await serve(liveMonitor(SIDE, scratch()));
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  await page.goto(url);
  const times = await page.evaluateHandle(() => {
    /** @type {number[][]} */
    const times = [];
    const status = /** @type {HTMLElement} */ (document.getElementById("status"));
    new MutationObserver(() => {
      const [frame, received] = [Number(status.querySelector("span")?.dataset.frame), Date.now()];
      requestAnimationFrame(() => setTimeout(() => times.push([frame, received, Date.now()])));
    }).observe(status, { childList: true });
    return times;
  });
  // The first frames wait for the browser's shaders.
  const [warmUp, count] = [50, 250];
  /** @type {number[]} */
  const sent = [];
  for (const start = Date.now(); sent.length < count; await pause(start + 40 * sent.length - Date.now())) {
    child.stdin.write(FRAMES[sent.push(Date.now()) % FRAMES.length]);
  }
  await pause(300);
  const seen = (await times.jsonValue()).filter(([frame]) => frame >= warmUp);
  printDelays("Frame to page", seen.map(([frame, received]) => received - sent[frame]));
  printDelays("Frame to painted page", seen.map(([frame, , painted]) => painted - sent[frame]));
  await browser.close();
  child.kill("SIGKILL");
}

/** Sends 100,000 frames past viewers that ask and never read. It reads Linux's /proc. */
async function memory() {
  const out = scratch();
  const { child, url, exit } = await serve([...liveMonitor(SIDE, out), "--json", "--exit-when-done"]);
  const { hostname, port } = new URL(url);
  const stalled = ["frame?after=0", "three.min.js"].map((path) => {
    const socket = connect(Number(port), hostname).on("error", () => {});
    socket.pause().write(`GET /${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`.repeat(10));
    return socket;
  });
  let rows = 0;
  createInterface(child.stdout).on("line", () => {
    if (![1000, 10_000, 50_000, 100_000].includes(++rows)) return;
    const kilobytes = Number(readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)?.[1]);
    console.log(`Resident after ${rows} frames: ${(kilobytes / 1024).toFixed(1)} MiB`);
    if (rows === 100_000) child.stdin.end();
  });
  for (let i = 0; i < 100_000; i++) {
    if (!child.stdin.write(FRAMES[i % FRAMES.length])) await once(child.stdin, "drain");
  }
  await exit;
  console.log(`Rows kept: ${JSON.parse(readFileSync(`${out}/summary.json`, "utf8")).frames}`);
  stalled.forEach((socket) => socket.destroy());
}

const [only] = process.argv.slice(2);
if (only !== "memory") await delay();
if (only !== "delay") await memory();
