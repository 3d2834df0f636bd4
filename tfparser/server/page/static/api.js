/** Calls the operations of `operations.py`. */

/** @import {Sentence} from "./sentence.js" */

const MAX_BATCH_WORD_COUNT = 2_000; // keeps a request below the server's limit of 1 MiB

/** A failed request. If `isTemporary`, the same request can succeed later. */
export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {boolean} isTemporary
   */
  constructor(message, isTemporary) {
    super(message);
    this.isTemporary = isTemporary;
  }
}

/**
 * Posts `fields` to an operation, and returns its JSON result.
 * @param {"read" | "refit" | "search" | "export"} operation
 * @param {object} fields
 * @param {AbortSignal} [signal]
 */
export async function callServer(operation, fields, signal) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(fields), signal };
  const response = await fetch(`page/${operation}`, request).catch(() => undefined);
  const result = await response?.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (response?.status === 413) {
    throw new RequestError("This is too much for one request. Try fewer sentences.", false);
  }
  if (!response || !result) {
    throw new RequestError("The server does not respond. Is tfparser serve running?", true);
  }
  if (!response.ok) throw new RequestError(result.error, [408, 502, 503].includes(response.status));
  return result;
}

/**
 * Splits `sentences` into consecutive groups, each of which fits in a request.
 * @param {Sentence[]} sentences
 */
export function splitIntoBatches(sentences) {
  /** @type {Sentence[][]} */
  const batches = [];
  let wordCount = Number.POSITIVE_INFINITY;
  for (const sentence of sentences) {
    wordCount += sentence.words.length;
    if (wordCount > MAX_BATCH_WORD_COUNT) {
      batches.push([]);
      wordCount = sentence.words.length;
    }
    batches[batches.length - 1].push(sentence);
  }
  return batches;
}
