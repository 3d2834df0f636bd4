/** Converts a text or a file to sentences, in requests of a size that the server accepts. */

/** @import {Sentence} from "./sentence.js" */
/** @import {Task} from "./messages.js" */
import { callServer } from "./api.js";
import { computeMeanConfidence, replaceComment } from "./sentence.js";

const CONLLU_ROW = /^1(-\d+)?\t.*\t|^#\s*global\.columns\s*=/m;
const COLUMNS_HEADER = /^#\s*global\.columns\s*=.*/m;
/** @type {Record<string, string>} */
const FORMATS_BY_EXTENSION = {
  conllu: "conllu",
  conllup: "conllu",
  conll: "conllu",
  md: "markdown",
  markdown: "markdown",
  htm: "html",
  html: "html",
};
const CHUNK_LENGTH = 60_000; // UTF-16 code units
const BLANK_LINE = /\n[^\S\n]*\n/g;
const TEXT_BOUNDARIES = [BLANK_LINE, /[.!?]\s|[。！？]/g, /\s/g];

/**
 * Decodes `file` as UTF-8, or as UTF-16 if it has that byte order mark.
 * @param {File} file
 */
export async function decodeFile(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encodings = { "255,254": "utf-16le", "254,255": "utf-16be" };
  const encoding = new Map(Object.entries(encodings)).get(bytes.slice(0, 2).join()) ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not text in UTF-8. Save it as plain text in that encoding.`);
  }
}

/**
 * Parses a text, or reads CoNLL-U and completes its trees.
 * @param {{name: string, content: string, model: string, hasSentencePerLine: boolean}} input
 * @param {Task} task
 */
export async function readSentences({ name, content, model, hasSentencePerLine }, task) {
  if (content.includes("\0")) throw new Error(`${name} is not plain text.`);
  const text = content.replace(/\r\n?/g, "\n").toWellFormed();
  const extension = name.toLowerCase().match(/\.(\w+)$/)?.[1] ?? "";
  const textFormat = hasSentencePerLine ? "lines" : "text";
  const inputFormat =
    FORMATS_BY_EXTENSION[extension] ?? (CONLLU_ROW.test(text) ? "conllu" : textFormat);
  /** @type {Sentence[]} */
  const sentences = [];
  const labels = new Set();
  let [offset, lineNumber, header] = [0, 1, ""];
  while (offset < text.length) {
    const chunk = text.slice(offset, findChunkEnd(text, offset, inputFormat));
    const firstLine = lineNumber - (header ? 1 : 0);
    const fields = { name, model, inputFormat, content: header + chunk, firstLine };
    const result = await callServer("read", fields, task.signal);
    for (const record of result.sentences) {
      const key = sentences.length + 1;
      const sentence = { ...record, key, rank: computeMeanConfidence(record), isStale: false };
      sentences.push(
        inputFormat === "conllu" ? sentence : replaceComment(sentence, "sent_id", `${key}`),
      );
    }
    for (const label of result.labels) labels.add(label);
    const declaration = inputFormat === "conllu" && chunk.match(COLUMNS_HEADER);
    if (declaration) header = `${declaration[0]}\n`;
    offset += chunk.length;
    lineNumber += chunk.split("\n").length - 1;
    task.setProgress(offset / text.length);
  }
  if (sentences.length === 0) throw new Error(`${name} has no sentences.`);
  return { sentences, labels: [...labels] };
}

/**
 * Returns where the chunk of `text` that starts at `offset` ends. Markup is not split.
 * @type {(text: string, offset: number, inputFormat: string) => number}
 */
function findChunkEnd(text, offset, inputFormat) {
  const boundaries = { conllu: [BLANK_LINE], lines: [/\n/g], text: TEXT_BOUNDARIES };
  const start = offset + CHUNK_LENGTH;
  const window = text.slice(start, start + 2 * CHUNK_LENGTH);
  if (start + window.length >= text.length && window.length < CHUNK_LENGTH) return text.length;
  for (const boundary of new Map(Object.entries(boundaries)).get(inputFormat) ?? []) {
    const [match] = window.matchAll(boundary);
    if (match && /\S/.test(window.slice(match.index))) return start + match.index + match[0].length;
  }
  return text.length;
}
