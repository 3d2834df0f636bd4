/** Changes to the annotation of a sentence. Each returns a new sentence, or throws `EditError`. */

/** @import {Column, Sentence, Word} from "./sentence.js" */
import { BLANK, COLUMNS, findTreeError, joinItems } from "./sentence.js";

const FEATURE = /^[^\s=|]+=[^\s=|]+$/;

/** A refused change. It would be valid if the arc of the word `conflictingId` were unpinned. */
export class EditError extends Error {
  /**
   * @param {string} message
   * @param {number} [conflictingId]
   */
  constructor(message, conflictingId) {
    super(message);
    this.conflictingId = conflictingId;
  }
}

/**
 * Sets and pins one value. A label pins its head too, since it describes that arc.
 * @param {Sentence} sentence
 * @param {number} wordId
 * @param {Column} column
 * @param {string} value The cell as in CoNLL-U.
 * @returns {Sentence}
 */
export function setValue(sentence, wordId, column, value) {
  const word = sentence.words[wordId - 1];
  if (column === "deprel" && value === "root") return setValue(sentence, wordId, "head", "0");
  let result = sentence;
  if (column === "head") {
    const head = Number(value);
    if (head !== 0 && (word.head === 0 || word.deprel === "root")) {
      result = unpinValues(result, wordId, ["deprel"]);
      result = replaceWord(result, wordId, { deprel: BLANK });
    }
    result = pinValues(result, wordId, head === 0 ? { head, deprel: "root" } : { head });
  } else if (column === "deprel") {
    if (word.head === 0) throw new EditError("The root's label is root. Give it a head first.");
    const arc = word.head === null ? {} : { head: word.head };
    result = pinValues(result, wordId, { ...arc, deprel: value });
  } else {
    result = pinValues(result, wordId, { [column]: normalizeCell(column, value) });
  }
  // A file may have an invalid tree, whose repair can take several changes.
  const error = findTreeError(result, wordId);
  if (error && !findTreeError(sentence)) throw new EditError(error.message, error.conflictingId);
  const { head, deprel } = result.words[wordId - 1];
  return head === word.head && deprel === word.deprel ? result : removeEnhancedGraph(result);
}

/**
 * Lets the parser predict the `columns` of one word again. The sentence is then not checked.
 * @param {Sentence} sentence
 * @param {number} wordId
 * @param {Column[]} columns
 * @returns {Sentence}
 */
export function unpinValues(sentence, wordId, columns) {
  const unchecked = convertCheckToPins(sentence);
  const pinned = unchecked.words[wordId - 1].pinned.filter((column) => !columns.includes(column));
  const result = replaceWord(unchecked, wordId, { pinned });
  const changesArc = columns.includes("head") || columns.includes("deprel");
  return changesArc ? removeEnhancedGraph(result) : result;
}

/** @type {(sentence: Sentence) => Sentence} */
export function unpinSentence(sentence) {
  const words = sentence.words.map((word) => ({ ...word, pinned: [] }));
  return removeEnhancedGraph({ ...sentence, words, isChecked: false, isStale: true });
}

/**
 * Checks or unchecks `sentence`. Unchecking restores the pins that it had before.
 * @type {(sentence: Sentence) => Sentence}
 */
export function toggleChecked(sentence) {
  if (sentence.isChecked) return { ...sentence, isChecked: false };
  const result = { ...sentence, isChecked: true, isStale: false };
  const isComplete = sentence.words.every((word) => word.head !== null && word.deprel !== BLANK);
  const error = isComplete ? findTreeError(result) : { message: "Its tree is not complete." };
  if (error) throw new EditError(`This sentence cannot be checked yet. ${error.message}`);
  return result;
}

/**
 * Returns an unchecked copy of `sentence` in which the same values are pinned.
 * @type {(sentence: Sentence) => Sentence}
 */
export function convertCheckToPins(sentence) {
  if (!sentence.isChecked) return sentence;
  const words = sentence.words.map((word) => ({ ...word, pinned: COLUMNS, confidence: null }));
  return { ...sentence, words, isChecked: false };
}

/** @type {(sentence: Sentence) => boolean} */
export const hasEnhancedGraph = (sentence) =>
  sentence.emptyNodes.length > 0 || sentence.words.some((word) => word.deps !== BLANK);

/**
 * Removes DEPS and the empty nodes, which describe a previous tree, as `tfparser parse` does.
 * @type {(sentence: Sentence) => Sentence}
 */
export function removeEnhancedGraph(sentence) {
  const words = sentence.words.map((word) => ({ ...word, deps: BLANK }));
  return { ...sentence, words, emptyNodes: [] };
}

/** @type {(sentence: Sentence, wordId: number, values: Partial<Word>) => Sentence} */
function replaceWord(sentence, wordId, values) {
  const words = sentence.words.with(wordId - 1, { ...sentence.words[wordId - 1], ...values });
  return { ...sentence, words, isStale: !sentence.isChecked };
}

/** @type {(sentence: Sentence, wordId: number, values: Partial<Word>) => Sentence} */
function pinValues(sentence, wordId, values) {
  const word = sentence.words[wordId - 1];
  const pinned = COLUMNS.filter((column) => column in values || word.pinned.includes(column));
  const confidence = "deprel" in values ? null : word.confidence;
  return replaceWord(sentence, wordId, { ...values, pinned, confidence });
}

/** @type {(column: Column, value: string) => string} */
function normalizeCell(column, value) {
  const cell = value.normalize("NFC").replace(/\s+/g, " ").trim() || BLANK;
  if (cell === BLANK || column === "lemma") return cell;
  if (column === "feats") return normalizeFeatures(cell);
  if (cell.includes(" ")) throw new EditError(`A tag has no spaces. Received: “${cell}”.`);
  return cell;
}

/**
 * Validates and sorts the features in `cell`, which spaces or `|` separate.
 * @param {string} cell
 */
function normalizeFeatures(cell) {
  const features = cell.split(/[| ]/).filter(Boolean);
  const names = new Set();
  for (const feature of features) {
    if (!FEATURE.test(feature)) {
      throw new EditError(`Write features as in Case=Nom|Number=Sing. Received: “${feature}”.`);
    }
    const [name] = feature.split("=");
    if (names.has(name)) {
      throw new EditError(`The feature ${name} occurs twice. Separate its values with a comma.`);
    }
    names.add(name);
  }
  return joinItems(features.sort((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1)));
}
