// Times, sizes and names as people read them.

export function clock(seconds, digits = 0) {
  const whole = Math.floor(seconds * 10 ** digits + 1e-6) / 10 ** digits;
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (whole % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export function duration(seconds) {
  if (seconds >= 5400) return `${(seconds / 3600).toFixed(1)} h`;
  return seconds >= 90 ? `${Math.round(seconds / 60)} min` : `${Math.max(1, Math.round(seconds))} s`;
}

export function size(bytes) {
  const power = Math.min(4, Math.max(1, Math.floor(Math.log10(bytes || 1) / 3)));
  return `${(bytes / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B`;
}

/** A range, to a tenth of a second if whole ones would hide its length. */
export const range = ({ start, end }) => [start, end].map((time) => clock(time, end - start < 2 ? 1 : 0)).join(" – ");

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${100 * share}%`;
export const fileName = (path) => path.split(/^[A-Z]:|^\\\\/i.test(path) ? /[\\/]/ : "/").pop() || path;
export const folderName = (path) => path.split(/[\\/]/).slice(-2).join("/");
export const sentence = (text) => (/^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text) + ".";

export const CHANNELS = {
  semantic: ["Meaning", "Search by words, pictures and clips"],
  fingerprint: ["Same footage", "Find copies, and where a frame came from"],
  subtitles: ["Subtitles", "Search subtitles, titles and chapters"],
  names: ["Name", "Search the names of files and folders"],
  speech: ["Speech", "Search what is said"],
  screen: ["Text on screen", "Search titles, signs and slides"],
  regions: ["Parts of a frame", "Find crops, logos and small things"],
  sound: ["Same sound", "Find where a sound recurs, and two cameras at one event"],
  motion: ["Motion", "Find camera moves, and shots that move alike"],
  statistics: ["Colour and texture", "Find shots with the same palette"],
  action: ["Action", "Find each time that a move is made"],
  depth: ["Depth", "Find moves in depth recordings"],
  sketch: ["Sketch", "Search by drawing"],
  stereo: ["3D shape", "Find things of the same shape in 3D video"],
};
export const channelName = (name) => CHANNELS[name]?.[0] ?? name;
