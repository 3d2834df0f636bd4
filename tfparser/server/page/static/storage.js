/** Stores documents in IndexedDB, a record per sentence, and the page's settings in localStorage. */

/** @import {Sentence} from "./sentence.js" */

/**
 * @typedef {object} DocumentInfo
 * @property {number} id The time of its creation, in milliseconds.
 * @property {string} name
 * @property {string} model The model that refits its sentences.
 * @property {string[]} labels The dependency labels of that model.
 * @property {boolean} isFile Whether it was opened from a file, and not typed.
 * @property {boolean} isEdited
 */

const STORE_NAMES = ["documents", "sentences"];
const SETTING_PREFIX = "tfparser.";

/** @type {Promise<IDBDatabase> | undefined} */
let databasePromise;

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const awaitRequest = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {(documentId: number) => IDBKeyRange} */
const createSentenceRange = (documentId) => IDBKeyRange.bound([documentId], [documentId, []]);

/** @param {IDBTransactionMode} mode */
async function startTransaction(mode) {
  if (!databasePromise) {
    const request = indexedDB.open("tfparser", 1);
    request.onupgradeneeded = () => {
      for (const name of STORE_NAMES) request.result.createObjectStore(name);
    };
    databasePromise = awaitRequest(request);
  }
  const transaction = (await databasePromise).transaction(STORE_NAMES, mode);
  const [documents, sentences] = STORE_NAMES.map((name) => transaction.objectStore(name));
  return { transaction, documents, sentences };
}

/** @type {(transaction: IDBTransaction) => Promise<unknown>} */
const commitTransaction = (transaction) =>
  new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
    transaction.commit();
  });

/** @returns {Promise<DocumentInfo[]>} The stored documents, the newest first. */
export async function listDocuments() {
  const { documents } = await startTransaction("readonly");
  return (await awaitRequest(documents.getAll())).reverse();
}

/** @type {(documentId: number) => Promise<Sentence[]>} */
export async function loadSentences(documentId) {
  const { sentences } = await startTransaction("readonly");
  return awaitRequest(sentences.getAll(createSentenceRange(documentId)));
}

/**
 * Atomically stores `info` and `changedSentences`, and deletes `removedSentences`.
 * @param {DocumentInfo} info
 * @param {Sentence[]} changedSentences
 * @param {Sentence[] | "all"} removedSentences
 */
export async function saveChanges(info, changedSentences, removedSentences) {
  const { transaction, documents, sentences } = await startTransaction("readwrite");
  documents.put(info, info.id);
  if (removedSentences === "all") sentences.delete(createSentenceRange(info.id));
  else for (const { key } of removedSentences) sentences.delete([info.id, key]);
  for (const sentence of changedSentences) sentences.put(sentence, [info.id, sentence.key]);
  await commitTransaction(transaction);
}

/** @param {number} documentId */
export async function deleteDocument(documentId) {
  const { transaction, documents, sentences } = await startTransaction("readwrite");
  documents.delete(documentId);
  sentences.delete(createSentenceRange(documentId));
  await commitTransaction(transaction);
}

/** @type {(name: string) => string | null} */
export function readSetting(name) {
  try {
    return localStorage.getItem(SETTING_PREFIX + name);
  } catch {
    return null; // the browser blocks storage
  }
}

/** @type {(name: string, value: string | number) => void} */
export function writeSetting(name, value) {
  try {
    localStorage.setItem(SETTING_PREFIX + name, String(value));
  } catch {
    // The browser blocks storage, or a pasted text exceeds the quota. The page works without it.
  }
}
