/** Splits and merges words and sentences. Pins stay wherever they still apply. */

/** @import {MultiwordToken, Sentence, Word} from "./sentence.js" */
import { convertCheckToPins, EditError, removeEnhancedGraph } from "./edits.js";
import {
  BLANK,
  findMultiwordToken,
  findTreeError,
  getComment,
  getCommentKey,
  hasSpaceAfter,
  joinItems,
  joinTokens,
  NO_SPACE_AFTER,
  replaceComment,
  splitItems,
} from "./sentence.js";

const SPACING_ITEM = /^Spaces?After=/;
const IDENTIFYING_KEYS = ["sent_id", "text"];

/**
 * Replaces a word by one or more words. The first inherits its dependents.
 * @param {Sentence} sentence
 * @param {number} wordId
 * @param {string[]} forms
 * @param {boolean} isMultiword Whether to create a multiword token even if `forms` spell the word.
 * @returns {Sentence}
 */
export function splitWord(sentence, wordId, forms, isMultiword) {
  if (forms.length === 0) throw new EditError("Type at least one word.");
  const result = prepareSentence(sentence);
  const word = result.words[wordId - 1];
  if (forms.length === 1) {
    return updateText({
      ...result,
      words: result.words.with(wordId - 1, { ...word, form: forms[0] }),
    });
  }
  const addedCount = forms.length - 1;
  const { words, multiwordTokens } = renumberWords(result, (id) =>
    id > wordId ? id + addedCount : id,
  );
  const parts = forms.map(createWord);
  const token = findMultiwordToken({ ...result, multiwordTokens }, wordId);
  if (token) {
    if (token.last === wordId) token.last += addedCount;
    parts[0].misc = word.misc;
  } else if (isMultiword || forms.join("") !== word.form.replaceAll(" ", "")) {
    const annotation = Array(7).fill(BLANK);
    const range = { first: wordId, last: wordId + addedCount };
    multiwordTokens.push({
      ...range,
      form: word.form,
      misc: word.misc,
      annotation,
      extraCells: {},
    });
    multiwordTokens.sort((a, b) => a.first - b.first);
  } else {
    let remainder = word.form;
    for (const part of parts) {
      remainder = remainder.trimStart().slice(part.form.length);
      part.misc = remainder.startsWith(" ") ? BLANK : NO_SPACE_AFTER;
    }
    parts[0].misc = joinItems([...getOtherItems(word), ...splitItems(parts[0].misc)]);
    parts[addedCount].misc = joinItems(getSpacingItems(word));
  }
  parts[0].extraCells = word.extraCells;
  const split = { ...result, words: words.toSpliced(wordId - 1, 1, ...parts), multiwordTokens };
  return joinTokens(split) === joinTokens(sentence) ? split : updateText(split);
}

/**
 * Merges a word with the next one. The merged word inherits the dependents of both.
 * @param {Sentence} sentence
 * @param {number} wordId
 * @returns {Sentence}
 */
export function mergeWords(sentence, wordId) {
  const [first, second] = sentence.words.slice(wordId - 1);
  if (!second) throw new EditError("This is the last word of its sentence.");
  const token = findMultiwordToken(sentence, wordId);
  const nextToken = findMultiwordToken(sentence, wordId + 1);
  if (token !== nextToken) {
    throw new EditError(`Merge the words of the token “${(token ?? nextToken)?.form}” first.`);
  }
  const dissolvesToken = token && token.last === token.first + 1;
  const separator = !token && hasSpaceAfter(first) ? " " : "";
  const merged = createWord(dissolvesToken ? token.form : first.form + separator + second.form);
  const items = [first, second].flatMap(getOtherItems);
  items.push(...(dissolvesToken ? splitItems(token.misc) : getSpacingItems(second)));
  merged.misc = joinItems(removeRepeatedNames(items));
  merged.extraCells = first.extraCells;
  const result = renumberWords(prepareSentence(sentence), (id) => (id > wordId ? id - 1 : id));
  return {
    ...result,
    words: result.words.toSpliced(wordId - 1, 2, merged),
    multiwordTokens: result.multiwordTokens.filter(({ first, last }) => first < last),
  };
}

/**
 * Splits a sentence before the word `wordId`.
 * @param {Sentence} sentence
 * @param {number} wordId
 * @param {Sentence[]} allSentences The document, whose keys and ids the second part must avoid.
 * @returns {Sentence[]}
 */
export function splitSentence(sentence, wordId, allSentences) {
  if (wordId === 1) throw new EditError("The sentence already starts at this word.");
  const token = findMultiwordToken(sentence, wordId);
  if (token && token.first < wordId) {
    throw new EditError(`A sentence cannot start inside the token “${token.form}”.`);
  }
  const whole = prepareSentence(sentence);
  const first = sliceSentence(whole, 1, wordId - 1);
  let second = sliceSentence(whole, wordId, whole.words.length);
  second.comments = second.comments.filter((line) =>
    IDENTIFYING_KEYS.includes(getCommentKey(line)),
  );
  const usedIds = new Set(allSentences.map((other) => getComment(other, "sent_id")));
  const sentenceId = getComment(sentence, "sent_id");
  let suffix = 2;
  while (usedIds.has(`${sentenceId}-${suffix}`)) suffix++;
  second = replaceComment(second, "sent_id", `${sentenceId}-${suffix}`);
  // Halving the interval instead would exhaust a float's precision after about 40 splits.
  const nextKey = allSentences.find(({ key }) => key > sentence.key)?.key ?? sentence.key + 1;
  second.key += ((nextKey - sentence.key) * (wordId - 1)) / whole.words.length;
  return [first, second];
}

/**
 * Appends the sentence `second` to `first`. If both have a pinned root, the second is unpinned.
 * @param {Sentence} first
 * @param {Sentence | undefined} second
 * @returns {Sentence}
 */
export function mergeSentences(first, second) {
  if (!second) throw new EditError("This is the last sentence.");
  if (second.comments.some((line) => getCommentKey(line).startsWith("newdoc"))) {
    throw new EditError("The next sentence starts another document.");
  }
  const start = prepareSentence(first);
  const end = renumberWords(prepareSentence(second), (id) => id + first.words.length);
  const otherComments = second.comments.filter(
    (line) =>
      ![...IDENTIFYING_KEYS, "newpar", "newpar id"].includes(getCommentKey(line)) &&
      !first.comments.includes(line),
  );
  const result = updateText({
    ...start,
    comments: [...first.comments, ...otherComments],
    words: [...start.words, ...end.words],
    multiwordTokens: [...start.multiwordTokens, ...end.multiwordTokens],
  });
  if (!findTreeError(result)) return result;
  const endWords = end.words.map((word) =>
    word.head === 0 || word.deprel === "root" ? removeArc(word) : word,
  );
  return { ...result, words: [...start.words, ...endWords] };
}

/** @type {(sentence: Sentence) => Sentence} */
const prepareSentence = (sentence) => ({
  ...removeEnhancedGraph(convertCheckToPins(sentence)),
  isStale: true,
});

/** @type {(sentence: Sentence) => Sentence} */
const updateText = (sentence) => replaceComment(sentence, "text", joinTokens(sentence));

/** @type {(word: Word) => string[]} */
const getSpacingItems = (word) => splitItems(word.misc).filter((item) => SPACING_ITEM.test(item));

/** @type {(word: Word) => string[]} */
const getOtherItems = (word) => splitItems(word.misc).filter((item) => !SPACING_ITEM.test(item));

/** @type {(items: string[]) => string[]} */
const removeRepeatedNames = (items) =>
  [...Map.groupBy(items, (item) => item.split("=")[0]).values()].map(([item]) => item);

/** @type {(form: string) => Word} */
function createWord(form) {
  const tags = { lemma: BLANK, upos: BLANK, xpos: BLANK, feats: BLANK };
  const arc = { head: null, deprel: BLANK, deps: BLANK, confidence: null };
  return { form, ...tags, ...arc, misc: BLANK, pinned: [], extraCells: {} };
}

/** @type {(word: Word) => Word} */
function removeArc(word) {
  const pinned = word.pinned.filter((column) => column !== "head" && column !== "deprel");
  return { ...word, head: null, deprel: BLANK, confidence: null, pinned };
}

/**
 * Returns a copy of `sentence` with `mapId` applied to its heads and multiword tokens.
 * @type {(sentence: Sentence, mapId: (wordId: number) => number) => Sentence}
 */
function renumberWords(sentence, mapId) {
  /** @type {(token: MultiwordToken) => MultiwordToken} */
  const mapToken = (token) => ({ ...token, first: mapId(token.first), last: mapId(token.last) });
  return {
    ...sentence,
    words: sentence.words.map((word) => ({ ...word, head: word.head && mapId(word.head) })),
    multiwordTokens: sentence.multiwordTokens.map(mapToken),
  };
}

/** @type {(sentence: Sentence, firstId: number, lastId: number) => Sentence} */
function sliceSentence(sentence, firstId, lastId) {
  /** @type {(wordId: number) => boolean} */
  const isInside = (wordId) => firstId <= wordId && wordId <= lastId;
  const words = sentence.words
    .slice(firstId - 1, lastId)
    .map((word) => (word.head && !isInside(word.head) ? removeArc(word) : word));
  const multiwordTokens = sentence.multiwordTokens.filter((token) => isInside(token.first));
  return updateText(
    renumberWords({ ...sentence, words, multiwordTokens }, (id) => id - firstId + 1),
  );
}
