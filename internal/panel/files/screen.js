// A desktop's picture on the page's canvas, and the socket that it comes by.

import { byId } from "./dom.js";

export const canvas = byId("screen", HTMLCanvasElement);
export const pointer = byId("pointer");

/** @param {{width: number, height: number, pointer: {x: number, y: number}}} screen */
export function describeScreen({ width, height, pointer: at }) {
  // Setting a size clears the canvas, even if it is the same.
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  byId("screen-frame").style.setProperty("--aspect", String(width / height));
  pointer.style.left = `${(100 * at.x) / width}%`;
  pointer.style.top = `${(100 * at.y) / height}%`;
}

/** @param {ArrayBuffer} patch @param {() => boolean} stillWanted */
export async function paintPatch(patch, stillWanted) {
  const corner = new DataView(patch);
  const picture = await createImageBitmap(new Blob([new Uint8Array(patch, 4)], { type: "image/png" }));
  if (stillWanted()) canvas.getContext("2d")?.drawImage(picture, corner.getUint16(0), corner.getUint16(2));
  picture.close();
}

export const clearScreen = () => canvas.getContext("2d")?.clearRect(0, 0, canvas.width, canvas.height);

/**
 * @param {string} path
 * @param {(data: string | ArrayBuffer) => Promise<unknown>} receive
 * @param {() => void} closed
 */
export function openSocket(path, receive, closed) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  // Decoding takes its time, and a patch must not overtake an earlier one.
  /** @type {Promise<unknown>} */
  let inOrder = Promise.resolve();
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    inOrder = inOrder.then(() => receive(data)).catch(() => socket.close());
  };
  socket.onclose = () => void inOrder.then(closed);
  return socket;
}
