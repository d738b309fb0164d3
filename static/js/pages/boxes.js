// A box is [left, top, right, bottom], in fractions of a page.

export const union = (boxes) =>
  [Math.min, Math.min, Math.max, Math.max].map((most, side) => most(...boxes.map((box) => box[side])));

export const between = (low, value, high) => Math.min(Math.max(value, low), high);

/** Give an element a box's place on its page. */
export function position(element, [left, top, right, bottom]) {
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const [name, fraction] of Object.entries(sides)) element.style[name] = `${100 * fraction}%`;
  return element;
}

/** Whether one word follows another in a line that runs across the page (`along` 0) or down it (1). */
function adjoins(one, other, along, ratio) {
  const across = 1 - along;
  const thickness = Math.min(one[across + 2] - one[across], other[across + 2] - other[across]);
  const shared = Math.min(one[across + 2], other[across + 2]) - Math.max(one[across], other[across]);
  const gap = Math.max(one[along], other[along]) - Math.min(one[along + 2], other[along + 2]);
  return shared > thickness / 2 && gap * (along ? ratio : 1 / ratio) < 1.5 * thickness;
}

/** One box for each stretch of a line that these words fill. `ratio` is the page's height over its width. */
export function lineBoxes(words, ratio) {
  const upright = ([left, top, right, bottom]) => (bottom - top) * ratio > right - left;
  const along = 4 * words.filter(({ box }) => upright(box)).length > 3 * words.length ? [0, 1] : [0];
  const lines = [];
  for (const [index, { box }] of words.entries()) {
    const before = words[index - 1]?.box;
    const sameColumn = before && upright(before) && Math.abs(before[0] - box[0]) < (box[2] - box[0]) / 4;
    const joined = before && along.some((way) => (way === 0 || sameColumn) && adjoins(before, box, way, ratio));
    lines.push(joined ? union([lines.pop(), box]) : box);
  }
  return lines;
}

/** The number of the word nearest to a point, and how far off it is in page widths. Its own line counts as nearer. */
export function nearestWord(words, [x, y], ratio) {
  let best = { index: -1, distance: Infinity };
  for (const [index, { box }] of words.entries()) {
    const [across, down] = [between(box[0], x, box[2]) - x, (between(box[1], y, box[3]) - y) * ratio];
    const turned = words[index].text.length > 3 && (box[3] - box[1]) * ratio > box[2] - box[0];
    const distance = turned ? Math.hypot(8 * across, down) : Math.hypot(across, 8 * down);
    if (distance < best.distance) best = { index, distance };
  }
  return best;
}
