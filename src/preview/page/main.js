// The page asks, and the server only answers: a slow browser just sees fewer pictures.
import { Refused, getStatus } from "./server.js";
import { Tile, setText } from "./tile.js";
import { closeView, describeView, openView, refreshView, viewed } from "./viewer.js";

const ROUND_MS = 60;
// Long enough for a server whose run has ended to see no requests, and stop.
const ENDED_ROUND_MS = 1000;
// The page then looks out for a next run with the same address.
const SEARCH_ROUND_MS = 500;
const PARALLEL_PICTURES = 4;
const MERGED = "combined";

const grid = document.getElementById("grid");
const allOverlays = document.getElementById("all-overlays");
let tiles = [];
let status = null;
let gone = false;
let replaced = false;
let endPause = () => {};

const sight = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) tiles[entry.target.dataset.camera].inSight = entry.isIntersecting;
  },
  { rootMargin: "200px" },
);

function setOverlay(chosen, on) {
  for (const tile of chosen) tile.setOverlay(on);
  const count = tiles.filter((tile) => tile.overlay).length;
  allOverlays.ariaPressed = count === 0 ? "false" : count === tiles.length ? "true" : "mixed";
  endPause();
}

function makeTile({ name }, camera) {
  const tile = new Tile(camera, name);
  tile.element.dataset.camera = camera;
  tile.part("overlay").addEventListener("click", () => setOverlay([tile], !tile.overlay));
  tile.part("view").addEventListener("click", (event) => {
    openView(tile, event);
    endPause();
  });
  sight.observe(tile.element);
  return tile;
}

function makeGrid(cameras) {
  const columns = cameras.length === 3 ? 3 : Math.ceil(Math.sqrt(cameras.length));
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--rows", Math.ceil(cameras.length / columns));
  closeView();
  sight.takeRecords();
  sight.disconnect();
  tiles = cameras.map(makeTile);
  setOverlay(tiles, allOverlays.ariaPressed === "true");
  grid.replaceChildren(...tiles.map((tile) => tile.element));
}

function summarise(rig) {
  if (replaced) return "The run has ended, and another has begun. Open the address that it printed.";
  if (status?.ended) return "The run has ended. These are its last pictures.";
  if (gone) return "The run has ended, or cannot be reached. Trying again…";
  const counts = ["live", "waiting", "stalled", "lost"]
    .map((state) => [rig.filter((camera) => camera.state === state).length, state])
    .filter(([count]) => count > 0);
  return [`${rig.length} camera${rig.length === 1 ? "" : "s"}`, ...counts.map((pair) => pair.join(" "))].join(" · ");
}

function showStatus() {
  const cameras = status?.cameras ?? [];
  const over = gone || status.ended;
  const merged = cameras.length > 1 && cameras.at(-1).name === MERGED;
  const rig = merged ? cameras.slice(0, -1) : cameras;
  cameras.forEach((figures, camera) => tiles[camera].showFigures(figures, over));
  setText(document.getElementById("summary"), summarise(rig));
  grid.classList.toggle("merged", merged);
  document.body.classList.toggle("troubled", rig.some(({ state }) => state === "stalled" || state === "lost"));
  document.body.classList.toggle("over", over);
  // It is the server that paints the overlays.
  for (const button of document.querySelectorAll(".overlay")) button.disabled = gone;
  document.title = over ? "rigpipe (ended)" : "rigpipe";
}

// Fetches only the visible tiles. Once the run has ended it fetches all, as the server is about to stop.
async function refreshPictures() {
  if (viewed) await refreshView();
  const queue = viewed ? [] : tiles.filter((tile) => tile.inSight);
  if (status.ended) queue.push(...tiles.filter((tile) => viewed || !tile.inSight));
  const work = async () => {
    while (queue.length) await queue.shift().refresh();
  };
  await Promise.all(Array.from({ length: PARALLEL_PICTURES }, work));
}

async function round() {
  try {
    const latest = await getStatus();
    if (latest.run !== status?.run) makeGrid(latest.cameras);
    status = latest;
    gone = replaced = false;
    showStatus();
    await refreshPictures();
  } catch (error) {
    if (!gone) console.info(error);
    gone = true;
    replaced = error instanceof Refused;
    showStatus();
  }
  if (viewed) describeView(gone || status.ended);
}

allOverlays.addEventListener("click", () => setOverlay(tiles, allOverlays.ariaPressed !== "true"));
document.getElementById("viewer-overlay").addEventListener("click", () => setOverlay([viewed], !viewed.overlay));
document.getElementById("port").addEventListener("scrollend", () => endPause());
document.addEventListener("visibilitychange", () => endPause());

for (;;) {
  const start = performance.now();
  // A hidden page asks for nothing, so the run stops making pictures for it.
  if (!document.hidden) await round();
  const period = document.hidden || gone ? SEARCH_ROUND_MS : status.ended ? ENDED_ROUND_MS : ROUND_MS;
  await new Promise((resolve) => {
    endPause = resolve;
    setTimeout(resolve, period - (performance.now() - start));
  });
}
