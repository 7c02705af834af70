// The server, and what it last said of the library.

export async function request(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("the server does not answer. Check that shotseek serve is still running");
  }
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({ detail: "the server failed. Its terminal says why" }));
  throw Object.assign(new Error(failure.detail), { status: response.status, channel: failure.channel });
}

/** A list of hits also gets what the search says of itself: its `notes`, the `unbuilt` channels, and its `reading`. */
export async function json(path, options) {
  const response = await request(path, options);
  const answer = await response.json();
  for (const name of ["notes", "unbuilt", "reading"]) {
    if (response.headers.has(`Shotseek-${name}`)) answer[name] = JSON.parse(response.headers.get(`Shotseek-${name}`));
  }
  return answer;
}

export const post = (path, body) =>
  json(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const momentOf = ({ video, start, end }) => `${video}@${start.toFixed(6)}-${end.toFixed(6)}`;

export function parseMoment(text) {
  const [video, start, end] = text.split(/[@-]/);
  return { video: encodeURIComponent(video), start: +start, end: +end };
}

export const thumbnailOf = ({ thumbnail, video, start, end, time = (start + end) / 2 }) =>
  thumbnail ?? `/api/videos/${video}/thumbnail?${new URLSearchParams({ start, end, time })}`;

/** Sends `change` when `now` has changed. */
export const overview = Object.assign(new EventTarget(), {
  now: null,
  async refresh(action, body = {}) {
    const next = await (action ? post(action, body) : json("library"));
    const before = this.now;
    this.now = next;
    if (JSON.stringify(before) !== JSON.stringify(next)) this.dispatchEvent(new CustomEvent("change", { detail: before }));
  },
  has(channel) {
    return this.now?.status?.channels.includes(channel);
  },
});
