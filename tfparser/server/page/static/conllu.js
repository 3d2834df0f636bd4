/** Writes CoNLL-U in the browser, so that work can be downloaded while the server is stopped. */

/** @import {Column, ExtraCells, Sentence, Word} from "./sentence.js" */
import { BLANK, COLUMNS, isPinned, joinItems, splitItems } from "./sentence.js";

const STANDARD_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC";
const UNANNOTATED_FEATURES = "Unannotated=Feats"; // see text/word.py

/**
 * Formats `sentences` as CoNLL-U, or as CoNLL-U Plus if they have further columns.
 * @param {Sentence[]} sentences
 * @param {{hasPredictions: boolean}} options Without predictions, unpinned values are `_`.
 */
export function formatConllu(sentences, { hasPredictions }) {
  const rows = sentences.flatMap((sentence) => sentence.words);
  const extraColumns = [...new Set(rows.flatMap((row) => Object.keys(row.extraCells)))];
  /** @type {(cells: (string | number)[], row: {extraCells: ExtraCells}) => string} */
  const formatRow = (cells, row) =>
    [...cells, ...extraColumns.map((name) => row.extraCells[name] ?? BLANK)].join("\t");

  const lines = [];
  if (extraColumns.length > 0) {
    lines.push(`# global.columns = ${STANDARD_COLUMNS} ${extraColumns.join(" ")}`);
  }
  for (const sentence of sentences) {
    /** @type {(wordId: number) => string[]} */
    const formatEmptyNodes = (wordId) =>
      sentence.emptyNodes
        .filter((node) => node.after === wordId)
        .map((node) => formatRow([node.line], node));
    lines.push(...sentence.comments, ...formatEmptyNodes(0));
    for (const [index, word] of sentence.words.entries()) {
      const token = sentence.multiwordTokens.find(({ first }) => first === index + 1);
      if (token) {
        const range = `${token.first}-${token.last}`;
        lines.push(formatRow([range, token.form, ...token.annotation, token.misc], token));
      }
      const cells = formatCells(
        word,
        (column) => hasPredictions || isPinned(sentence, word, column),
      );
      lines.push(formatRow([index + 1, ...cells], word), ...formatEmptyNodes(index + 1));
    }
    lines.push("");
  }
  return lines.map((line) => `${line}\n`).join("");
}

/** @type {(word: Word, isIncluded: (column: Column) => boolean) => string[]} */
function formatCells(word, isIncluded) {
  const cells = COLUMNS.map((column) =>
    String((isIncluded(column) ? word[column] : null) ?? BLANK),
  );
  // On a word with a lemma or a tag, `_` alone would state that it has no features.
  const isTagged = cells.slice(0, COLUMNS.indexOf("feats")).some((cell) => cell !== BLANK);
  const markers = isTagged && !isIncluded("feats") ? [UNANNOTATED_FEATURES] : [];
  return [word.form, ...cells, word.deps, joinItems([...splitItems(word.misc), ...markers])];
}
