// The preview's three requests. Each throws if the server cannot be reached.

const PATIENCE_MS = 10000;

// Another run has the port now, and its address holds another secret.
export class Refused extends Error {}

async function get(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 403) throw new Refused();
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}

// Paints the picture on the canvas, and gives what the server says of it; null if there is none yet.
async function paint(canvas, path, query) {
  const response = await get(path, query);
  if (response.status === 204) return null;
  const bitmap = await createImageBitmap(await response.blob());
  copyTo(canvas, bitmap);
  bitmap.close();
  return JSON.parse(response.headers.get("Picture-Info"));
}

export function copyTo(canvas, source) {
  if (canvas.width !== source.width) canvas.width = source.width;
  if (canvas.height !== source.height) canvas.height = source.height;
  canvas.getContext("2d").drawImage(source, 0, 0);
}

export const getStatus = async () => (await get("status")).json();
export const paintPicture = (canvas, query) => paint(canvas, "picture", query);
export const paintWindow = (canvas, query) => paint(canvas, "window", query);
