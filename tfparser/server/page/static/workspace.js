/** The open document. Every change is stored, can be undone, and is refitted by the parser. */

/** @import {Sentence} from "./sentence.js" */
/** @import {DocumentInfo} from "./storage.js" */
/** @import {Task} from "./messages.js" */
import { callServer, RequestError, splitIntoBatches } from "./api.js";
import { showError } from "./messages.js";
import { resolveModel } from "./models.js";
import { computeMeanConfidence } from "./sentence.js";
import { saveChanges, writeSetting } from "./storage.js";

/**
 * @typedef {object} Change
 * @property {"open" | "edit" | "refit" | "status"} type
 * @property {Sentence[]} removed
 * @property {Sentence[]} inserted
 *
 * @typedef {object} UndoEntry Restores `sentences` in the place of those with `keys`.
 * @property {number[]} keys
 * @property {Sentence[]} sentences
 */

const RETRY_INTERVAL = 2_000; // milliseconds

export const workspace = {
  /** @type {DocumentInfo | undefined} */
  info: undefined,
  /** @type {Sentence[]} In text order. */
  sentences: [],
  /** @type {UndoEntry[]} */
  undoStack: [],
  /** @type {UndoEntry[]} */
  redoStack: [],
  isOffline: false,
  hasStorageError: false,
};

/** Tells other tabs the id of a document that this one has stored. */
export const storageChannel = new BroadcastChannel("tfparser");

/** @type {((change: Change) => void)[]} */
const listeners = [];
let pendingWriteCount = 0;
let retryTimer = 0;

addEventListener("beforeunload", (event) => {
  const hasUnsavedWork = workspace.hasStorageError || pendingWriteCount > 0;
  if (hasUnsavedWork && workspace.info?.isEdited) event.preventDefault();
});

/** @type {(listener: (change: Change) => void) => void} */
export function subscribeToChanges(listener) {
  listeners.push(listener);
}

/** @type {(key: number) => Sentence | undefined} */
export const findSentence = (key) => workspace.sentences.find((sentence) => sentence.key === key);

/**
 * Shows a document, or none, and clears the undo history.
 * @param {DocumentInfo | undefined} info
 * @param {Sentence[]} sentences
 */
export function setDocument(info, sentences) {
  Object.assign(workspace, { info, sentences, undoStack: [], redoStack: [] });
  writeSetting("document", info?.id ?? "");
  notifyListeners("open");
}

/**
 * Stores the open document.
 * @param {Sentence[]} [inserted]
 * @param {Sentence[]} [removed]
 */
export async function storeDocument(
  inserted = workspace.sentences,
  removed = [],
  { isEdit = false } = {},
) {
  const { info, hasStorageError, sentences } = workspace;
  if (!info) return;
  // A write may have failed, or another tab may have deleted a text that had no corrections.
  const mayBeIncomplete = hasStorageError || !(info.isFile || info.isEdited);
  if (isEdit && !info.isEdited) navigator.storage?.persist(); // exempts it from eviction
  info.isEdited ||= isEdit;
  pendingWriteCount++;
  try {
    if (mayBeIncomplete) await saveChanges(info, sentences, "all");
    else await saveChanges(info, inserted, removed);
    if (hasStorageError) workspace.hasStorageError = false;
    storageChannel.postMessage(info.id);
  } catch {
    workspace.hasStorageError = true;
  }
  pendingWriteCount--;
  if (workspace.hasStorageError !== hasStorageError) notifyListeners("status");
}

/**
 * Replaces the consecutive sentences `removed` by `inserted`, as one step of the undo history.
 * @type {(removed: Sentence[], inserted: Sentence[]) => void}
 */
export function applyEdit(removed, inserted) {
  workspace.redoStack = [];
  replaceSentences(
    { keys: removed.map(({ key }) => key), sentences: inserted },
    workspace.undoStack,
  );
}

/**
 * Undoes or redoes one step, and returns the first sentence that it has restored.
 * @param {"undo" | "redo"} direction
 */
export function stepHistory(direction) {
  const { undoStack, redoStack } = workspace;
  const [source, target] = direction === "undo" ? [undoStack, redoStack] : [redoStack, undoStack];
  const entry = source.pop();
  if (entry) replaceSentences(entry, target);
  return entry?.sentences[0];
}

/**
 * Parses the unchecked sentences again with `model`, around their pins, and ranks them again.
 * @param {string} model
 * @param {Task} task
 */
export async function reparseDocument(model, { signal, setProgress }) {
  const { info } = workspace;
  const batches = splitIntoBatches(workspace.sentences.filter(({ isChecked }) => !isChecked));
  if (batches.length === 0) batches.push([]); // `model` is still stored, for later corrections
  for (const [index, batch] of batches.entries()) {
    const sentences = batch.map((sentence) => ({ ...sentence, language: null }));
    const result = await callServer("refit", { model, sentences }, signal);
    if (!info || workspace.info !== info) return;
    Object.assign(info, { model, labels: result.labels });
    applyPredictions(batch, result.sentences, { updatesRank: true });
    setProgress((index + 1) / batches.length);
  }
}

/**
 * Parses those of `sentences` that have changed. While the server is down, it retries.
 * @param {Sentence[]} [sentences]
 */
export async function refitSentences(sentences = workspace.sentences) {
  const { info } = workspace;
  const staleSentences = sentences.filter(({ isStale }) => isStale);
  if (!info) return;
  try {
    for (const batch of splitIntoBatches(staleSentences)) {
      const result = await callServer("refit", {
        model: resolveModel(info.model),
        sentences: batch,
      });
      if (workspace.info !== info) return;
      workspace.isOffline = false;
      if (info.labels.length === 0) info.labels = result.labels;
      applyPredictions(batch, result.sentences, { updatesRank: false });
    }
  } catch (error) {
    workspace.isOffline = error instanceof RequestError && error.isTemporary;
    notifyListeners("status");
    clearTimeout(retryTimer);
    if (workspace.isOffline) retryTimer = setTimeout(() => refitSentences(), RETRY_INTERVAL);
    else showError(error);
  }
}

/** @type {(type: Change["type"], removed?: Sentence[], inserted?: Sentence[]) => void} */
function notifyListeners(type, removed = [], inserted = []) {
  for (const listener of listeners) listener({ type, removed, inserted });
}

/** @type {(entry: UndoEntry, inverseStack: UndoEntry[]) => void} */
function replaceSentences({ keys, sentences: inserted }, inverseStack) {
  const { info, sentences } = workspace;
  if (!info) return;
  const index = sentences.findIndex(({ key }) => key === keys[0]);
  const removed = sentences.splice(index, keys.length, ...inserted);
  inverseStack.push({ keys: inserted.map(({ key }) => key), sentences: removed });
  refitSentences(inserted);
  storeDocument(inserted, removed, { isEdit: true });
  notifyListeners("edit", removed, inserted);
}

/**
 * Replaces `requested` sentences by the server's `results`, unless they were edited meanwhile.
 * @type {(requested: Sentence[], results: Sentence[], options: {updatesRank: boolean}) => void}
 */
function applyPredictions(requested, results, { updatesRank }) {
  const removed = [];
  const inserted = [];
  for (const [resultIndex, sentence] of requested.entries()) {
    const index = workspace.sentences.indexOf(sentence);
    if (index < 0) continue;
    const result = { ...sentence, ...results[resultIndex], isStale: false };
    if (updatesRank) result.rank = computeMeanConfidence(result);
    workspace.sentences[index] = result;
    removed.push(sentence);
    inserted.push(result);
  }
  storeDocument(inserted, []);
  notifyListeners("refit", removed, inserted);
}
