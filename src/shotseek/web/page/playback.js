// Give a <video> element an indexed video: the file itself if the browser can play it, else converted pieces.
// Either way, the element's times are the video's own.

import { request } from "./api.js";

const PIECE_SECONDS = 12;
const AHEAD_SECONDS = 6;
const BEHIND_SECONDS = 60;

const next = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

/** It plays from `start`, and fetches nothing past `end`. Aborting `signal` lets go of the decoder and the connection. */
export function attach(element, video, { start, end = video.info.seconds, side = 1280, signal, onfail = () => {} }) {
  const convert = () => feed(element, video, { start, end, side, signal, onfail });
  signal.addEventListener("abort", () => {
    element.removeAttribute("src");
    element.load();
  });
  if (!video.direct) return convert();
  const direct = new AbortController();
  const giveUp = () => {
    direct.abort();
    start = element.currentTime || start;
    convert();
  };
  const listening = { signal: AbortSignal.any([signal, direct.signal]) };
  element.addEventListener("error", giveUp, listening);
  // Given a picture that it cannot decode, a browser may play the sound alone.
  element.addEventListener("loadedmetadata", () => element.videoWidth || !video.info.width || giveUp(), listening);
  element.src = `/api/videos/${video.video}/file#t=${start}`;
}

async function feed(element, video, { start, end, side, signal, onfail }) {
  const type = 'video/mp4; codecs="avc1.42C028, mp4a.40.2"';
  const Source = window.MediaSource ?? window.ManagedMediaSource;
  if (!Source?.isTypeSupported(type)) return onfail(new Error("this browser cannot play H.264 video"));
  const source = new Source();
  element.disableRemotePlayback = true;
  element.src = URL.createObjectURL(source);
  await next(source, "sourceopen");
  URL.revokeObjectURL(element.src);
  if (signal.aborted) return;
  source.duration = video.info.seconds;
  const buffer = source.addSourceBuffer(type);
  const change = (act) => (act(), next(buffer, "updateend"));
  let [piece, failures] = [null, 0];

  /** Where the pieces run out, from the current time on. */
  function reached() {
    const [time, { buffered }] = [element.currentTime, buffer];
    for (let range = 0; range < buffered.length; range++) {
      if (buffered.start(range) <= time + 0.1 && time <= buffered.end(range)) return buffered.end(range);
    }
    return time;
  }

  async function fetchPiece(from, until, cancel) {
    const query = new URLSearchParams({ start: from.toFixed(3), end: until.toFixed(3), side });
    const reader = (await request(`videos/${video.video}/piece?${query}`, { signal: cancel })).body.getReader();
    if (from > BEHIND_SECONDS) await change(() => buffer.remove(0, from - BEHIND_SECONDS));
    buffer.timestampOffset = from;
    buffer.abort();
    for (let block; !(block = await reader.read()).done;) await change(() => buffer.appendBuffer(block.value));
    if (until >= video.info.seconds) source.endOfStream();
  }

  async function advance() {
    const [time, have] = [element.currentTime, reached()];
    if (piece) return void (element.seeking && have === time && (time < piece.from || time > piece.until) && piece.stop.abort());
    if (signal.aborted || have - time > AHEAD_SECONDS || (have > time && have > end - 0.1)) return;
    // A piece starts a little early, so that there is no gap before it.
    const from = Math.max(0, Math.min(have - 0.05, end - 0.3));
    if (source.readyState === "ended" && have > time) return;
    piece = { from, until: Math.min(end, from + PIECE_SECONDS), stop: new AbortController() };
    try {
      await fetchPiece(from, piece.until, AbortSignal.any([signal, piece.stop.signal]));
      if (reached() === have && element.currentTime === time) return void (piece = null);
    } catch (error) {
      if (signal.aborted) return;
      if (error.name !== "AbortError") {
        piece = null;
        return void (error.status || ++failures > 3 ? onfail(error) : setTimeout(advance, 700));
      }
    }
    piece = null;
    advance();
  }

  for (const name of ["timeupdate", "seeking", "waiting"]) element.addEventListener(name, advance, { signal });
  element.addEventListener("error", () => onfail(new Error("the browser could not decode it")), { signal });
  element.currentTime = start;
  advance();
}
