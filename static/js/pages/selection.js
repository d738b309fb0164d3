// What a selection from one word to another covers. An end is {page, words, index}.
import { union } from "./boxes.js";

const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]/u;
const TEXT_LIMIT = 2000;

/** The citation of a box on a page, with these words as its text. */
export function regionQuote(page, box, words) {
  const text = words
    .map((word) => word.text)
    .reduce((all, word) => all + (UNSPACED.test(word) ? word : ` ${word}`), "");
  return { page, text: [...text.trim()].slice(0, TEXT_LIMIT).join(""), box: box.map((side) => +side.toFixed(4)) };
}

/** Whether two words are the halves of one that is broken over lines. */
const areHalves = (one, other) =>
  one?.span && other?.span && one.to === other.from && /^\p{L}/u.test(other.text) && !UNSPACED.test(other.text);

/**
 * Gives `units`, the UTF-16 offsets in the text or null, and `regions`. Words at either end that the text lacks
 * cannot be in a span, so they become regions.
 */
export function selectWords(anchor, head) {
  const [first, last] = [anchor, head].sort((one, other) => one.page - other.page || one.index - other.index);
  let [from, to] = [first.index, last.index + 1];
  while (areHalves(first.words[from - 1], first.words[from])) from--;
  while (areHalves(last.words[to - 1], last.words[to])) to++;
  const onPage = ({ page, words }, ...range) => words.slice(...range).map((word) => ({ ...word, page }));
  const chosen = first.page === last.page ? onPage(first, from, to) : [...onPage(first, from), ...onPage(last, 0, to)];
  const inText = chosen.filter((word) => word.span);
  const ends = inText.length
    ? [chosen.slice(0, chosen.indexOf(inText[0])), chosen.slice(chosen.indexOf(inText.at(-1)) + 1)]
    : [chosen];
  const regions = ends.flatMap((words) =>
    Array.from(
      Map.groupBy(words, (word) => word.page),
      ([page, own]) => regionQuote(page, union(own.map((word) => word.box)), own),
    ),
  );
  const edges = inText.flatMap((word) => [word.from, word.to]);
  return { units: inText.length ? [Math.min(...edges), Math.max(...edges)] : null, regions };
}
