// A sketch as data, in the format of `--sketch`, and how it is painted.

const COLOURS = ["#d9480f", "#1971c2", "#2b8a3e", "#9c36b5", "#c2255c"];
export const colourOf = (object) => (object < 0 ? "#1c1917" : COLOURS[object % COLOURS.length]);

export const blank = () => ({ background: [], objects: [] });
export const isBlank = (sketch) => !sketch.background.length && !sketch.objects.some(({ poses }) => poses.flat().length);

export function parse(text) {
  const all = (list, test) => Array.isArray(list) && list.every(test);
  const isLayer = (layer) => all(layer, (stroke) => all(stroke, (point) => all(point, Number.isFinite) && point.length === 2));
  const read = JSON.parse(text);
  const sketch = { background: read.background ?? [], objects: read.objects ?? [] };
  if (!isLayer(sketch.background) || !all(sketch.objects, (object) => all(object?.poses, isLayer)) || isBlank(sketch)) {
    throw new Error("it needs a background or objects, made of strokes");
  }
  return { ...sketch, objects: sketch.objects.filter(({ poses }) => poses.length) };
}

/** The layer without the strokes that pass near a point. */
export function erased(layer, [x, y]) {
  function near([ax, ay], [bx, by] = [ax, ay]) {
    const along = Math.min(1, Math.max(0, ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1)));
    return Math.hypot(1.5 * (ax + along * (bx - ax) - x), ay + along * (by - ay) - y) < 0.04;
  }
  return layer.filter((stroke) => !stroke.some((point, number) => near(point, stroke[number + 1])));
}

/** Each layer comes with its object's number, or -1, and its opacity. */
export function paint(canvas, layers) {
  const pen = Object.assign(canvas.getContext("2d"), { lineWidth: canvas.width / 150, lineCap: "round", lineJoin: "round" });
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const [layer = [], object, opacity] of layers) {
    Object.assign(pen, { strokeStyle: colourOf(object), globalAlpha: opacity });
    pen.beginPath();
    for (const stroke of layer.filter((points) => points.length)) {
      pen.moveTo(stroke[0][0] * canvas.width, stroke[0][1] * canvas.height + 0.01);
      for (const [x, y] of stroke) pen.lineTo(x * canvas.width, y * canvas.height);
    }
    pen.stroke();
  }
}
