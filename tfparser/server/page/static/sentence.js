/** The sentence record of `records.py`, and queries on it. A record is never modified in place. */

/**
 * @typedef {"lemma" | "upos" | "xpos" | "feats" | "head" | "deprel"} Column
 * @typedef {Record<string, string>} ExtraCells The columns of CoNLL-U Plus, by name.
 *
 * @typedef {object} Word
 * @property {string} form
 * @property {string} lemma
 * @property {string} upos
 * @property {string} xpos
 * @property {string} feats
 * @property {number | null} head
 * @property {string} deprel
 * @property {string} deps
 * @property {string} misc
 * @property {number | null} confidence
 * @property {Column[]} pinned The columns that the parser must not change.
 * @property {ExtraCells} extraCells
 *
 * @typedef {object} MultiwordToken
 * @property {number} first
 * @property {number} last
 * @property {string} form
 * @property {string} misc
 * @property {string[]} annotation The columns LEMMA to DEPS.
 * @property {ExtraCells} extraCells
 *
 * @typedef {object} Sentence
 * @property {string[]} comments
 * @property {Word[]} words
 * @property {MultiwordToken[]} multiwordTokens
 * @property {{after: number, line: string, extraCells: ExtraCells}[]} emptyNodes
 * @property {string | null} language
 * @property {string | null} model
 * @property {boolean} isChecked Whether all values count as pinned.
 * @property {number} key Identifies the sentence, and increases in text order.
 * @property {number} rank The mean confidence before any correction, so that the order is stable.
 * @property {boolean} isStale Whether it was changed after it was last parsed.
 *
 * @typedef {{message: string, conflictingId?: number}} TreeError
 */

export const BLANK = "_";
export const NO_SPACE_AFTER = "SpaceAfter=No";
/** @type {Column[]} */
export const COLUMNS = ["lemma", "upos", "xpos", "feats", "head", "deprel"];

/** @type {(sentence: Sentence, word: Word, column: Column) => boolean} */
export const isPinned = (sentence, word, column) =>
  sentence.isChecked || word.pinned.includes(column);

/** @type {(sentence: Sentence) => boolean} */
export const hasPins = (sentence) =>
  sentence.isChecked || sentence.words.some((word) => word.pinned.length > 0);

/** @type {(cell: string) => string[]} */
export const splitItems = (cell) => (cell === BLANK ? [] : cell.split("|"));

/** @type {(items: string[]) => string} */
export const joinItems = (items) => items.join("|") || BLANK;

/** @type {(token: {misc: string}) => boolean} */
export const hasSpaceAfter = (token) => !splitItems(token.misc).includes(NO_SPACE_AFTER);

/** @type {(comment: string) => string} */
export const getCommentKey = (comment) => comment.slice(1).split("=")[0].trim();

/**
 * Returns the value of the comment `# key = value`, if `sentence` has one.
 * @param {Sentence} sentence
 * @param {string} key
 */
export function getComment(sentence, key) {
  const comment = sentence.comments.find((line) => getCommentKey(line) === key);
  return comment?.slice(comment.indexOf("=") + 1).trim();
}

/**
 * Returns a copy of `sentence` in which an existing comment named `key` has `value`.
 * @param {Sentence} sentence
 * @param {string} key
 * @param {string} value
 * @returns {Sentence}
 */
export function replaceComment(sentence, key, value) {
  const comments = sentence.comments.map((line) =>
    getCommentKey(line) === key ? `# ${key} = ${value}` : line,
  );
  return { ...sentence, comments };
}

/** @type {(sentence: Sentence, wordId: number) => MultiwordToken | undefined} */
export const findMultiwordToken = (sentence, wordId) =>
  sentence.multiwordTokens.find((token) => token.first <= wordId && wordId <= token.last);

/**
 * Joins the surface tokens of `sentence` according to `SpaceAfter`.
 * @param {Sentence} sentence
 */
export function joinTokens(sentence) {
  const parts = sentence.words.map((word, index) => {
    const multiwordToken = findMultiwordToken(sentence, index + 1);
    if (multiwordToken && multiwordToken.first !== index + 1) return "";
    const token = multiwordToken ?? word;
    return hasSpaceAfter(token) ? `${token.form} ` : token.form;
  });
  return parts.join("").trimEnd();
}

/** @type {(sentence: Sentence) => string} */
export const getText = (sentence) => getComment(sentence, "text") || joinTokens(sentence);

/**
 * Computes the mean confidence in the arcs of `sentence`. A pinned arc counts as certain.
 * @param {Sentence} sentence
 */
export function computeMeanConfidence(sentence) {
  if (sentence.isChecked) return 1;
  const total = sentence.words.reduce((sum, word) => sum + (word.confidence ?? 1), 0);
  return total / sentence.words.length;
}

/**
 * Explains why no tree has the pinned heads and labels of `sentence`.
 * @param {Sentence} sentence
 * @param {number} [editedId] The word that was just changed, which is never the `conflictingId`.
 * @returns {TreeError | undefined}
 */
export function findTreeError(sentence, editedId = 1) {
  const { words } = sentence;
  /** @type {(wordId: number) => string} */
  const quoteWord = (wordId) => `“\u2068${words[wordId - 1].form}\u2069”`;
  const heads = [
    null,
    ...words.map((word) => (isPinned(sentence, word, "head") ? word.head : null)),
  ];
  const rootIds = [];
  let canHaveRoot = false;
  for (const [index, word] of words.entries()) {
    const head = heads[index + 1];
    const label = isPinned(sentence, word, "deprel") ? word.deprel : BLANK;
    const hasRootLabel = label.split(":")[0].toLowerCase() === "root";
    if (head !== null && (head < 0 || head > words.length)) {
      return { message: `The head of ${quoteWord(index + 1)} is ${head}, which is not a word.` };
    }
    if (head === index + 1) return { message: `${quoteWord(head)} cannot be its own head.` };
    if (head && hasRootLabel) {
      return { message: `${quoteWord(index + 1)} has a head, so its label cannot be root.` };
    }
    if (head === 0 || hasRootLabel) rootIds.push(index + 1);
    canHaveRoot ||= head === null && label === BLANK;
  }
  const otherRootId = rootIds.find((wordId) => wordId !== editedId);
  if (rootIds.length > 1 && otherRootId) {
    const message = `A tree has one root, and ${quoteWord(otherRootId)} is pinned as the root.`;
    return { message, conflictingId: otherRootId };
  }
  const cycle = findCycle(heads, editedId);
  if (cycle) {
    const path = cycle.slice(1).map(quoteWord).join(", which depends on ");
    const start = quoteWord(cycle[0]);
    const message = `The pinned arcs form a cycle: ${start} depends on ${path}, which depends on ${start}.`;
    return { message, conflictingId: cycle.at(-1) };
  }
  if (rootIds.length === 0 && !canHaveRoot) {
    return { message: "No word can be the root, since each has a pinned head or label." };
  }
  return undefined;
}

/**
 * Returns the word ids of a cycle, which starts at `firstId` if that word is on one.
 * @param {(number | null)[]} heads The head of each word, indexed by word id.
 * @param {number} firstId
 */
function findCycle(heads, firstId) {
  const visitedIds = new Set();
  for (const startId of [firstId, ...heads.keys()]) {
    const path = [];
    let wordId = startId;
    for (; wordId && !visitedIds.has(wordId); wordId = heads[wordId] ?? 0) {
      visitedIds.add(wordId);
      path.push(wordId);
    }
    if (path.includes(wordId)) return path.slice(path.indexOf(wordId));
  }
  return undefined;
}
