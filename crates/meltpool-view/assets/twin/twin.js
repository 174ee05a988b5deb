// Keeps the page up to date. The server draws the panels, and escapes all text in them.
import { Stage } from "./stage.js";
import { offerVr } from "./vr.js";

/**
 * @typedef {object} Frame
 * @property {string} run Changes when another run takes this address.
 * @property {number} version
 * @property {boolean} finished
 * @property {Record<string, string>} panels
 * @property {import("./bead.js").Growth} bead
 */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
/** @param {string} group */
const chosen = (group) =>
  /** @type {HTMLInputElement} */ (document.querySelector(`[name=${group}]:checked`)).value;

/** @type {Map<string, string>} */
const shown = new Map();

/** Swaps panels in once their pictures are decoded, so that none flickers. @param {Record<string, string>} panels */
async function show(panels) {
  const changed = Object.entries(panels).filter(([id, html]) => shown.get(id) !== html);
  const drafts = changed.map(([, html]) => Object.assign(document.createElement("div"), { innerHTML: html }));
  const pictures = drafts.flatMap((draft) => [...draft.querySelectorAll("img")]);
  await Promise.allSettled(pictures.map((picture) => picture.decode()));
  changed.forEach(([id, html], i) => {
    element(id).replaceChildren(...drafts[i].childNodes);
    shown.set(id, html);
  });
}

/** @param {string} address */
async function ask(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(5000) });
  return response.json();
}

/** The 3D view, or nothing in a browser without WebGL. The other panels work either way. */
function openStage() {
  try {
    const stage = new Stage(element("stage"), element("grid"));
    void offerVr(stage, /** @type {HTMLButtonElement} */ (element("vr")));
    return stage;
  } catch {
    element("grid").textContent = "The 3D view needs WebGL, which this browser does not offer.";
    return undefined;
  }
}

const stage = openStage();
const seen = { after: -1, halvings: 0, pieces: 0 };
let plotted = -1;
let finished = false;

async function showHistory() {
  const version = seen.after;
  await show(await ask(`history?window=${chosen("window")}`));
  plotted = version;
}

/** Asks for a frame only when the last is shown, so a slow viewer skips frames and never lags. */
async function followFrames() {
  /** @type {string | undefined} */
  let run;
  while (!finished) {
    const soonest = pause(20);
    /** @type {Frame | undefined} */
    const frame = await ask(`frame?after=${seen.after}&halvings=${seen.halvings}&pieces=${seen.pieces}`).catch(
      () => undefined,
    );
    run ??= frame?.run;
    if (frame && frame.run !== run) return location.reload();
    element("offline").hidden = frame !== undefined;
    if (frame && frame.version !== seen.after) {
      await show(frame.panels);
      stage?.grow(frame.bead);
      const { halvings, from, pieces } = frame.bead;
      Object.assign(seen, { after: frame.version, halvings, pieces: from + pieces.length });
      element("stage").dataset.pieces = `${seen.pieces}`;
      finished = frame.finished;
    }
    await (frame ? soonest : pause(1000));
  }
}

async function followHistory() {
  for (;;) {
    if (plotted !== seen.after && element("offline").hidden) await showHistory().catch(() => pause(1000));
    await pause(150);
  }
}

function applyChoices() {
  plotted = -1;
  element("stage").dataset.colour = chosen("colour");
  stage?.colourBy(chosen("colour"));
}

document.addEventListener("change", applyChoices);
applyChoices();
void followFrames();
void followHistory();
