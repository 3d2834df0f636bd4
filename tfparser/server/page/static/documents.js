/** Opens texts and files, and switches between the documents that the browser has stored. */

/** @import {DocumentInfo} from "./storage.js" */
import { bindButton, getElement, submitOnEnter } from "./dom.js";
import { runTask, showError } from "./messages.js";
import { modelSelect } from "./models.js";
import { decodeFile, readSentences } from "./reading.js";
import { getText } from "./sentence.js";
import { orderSelect, resetPage, revealList } from "./sentence_list.js";
import {
  deleteDocument,
  listDocuments,
  loadSentences,
  readSetting,
  writeSetting,
} from "./storage.js";
import {
  refitSentences,
  setDocument,
  storageChannel,
  storeDocument,
  workspace,
} from "./workspace.js";

const MAX_NAME_LENGTH = 40;

const textInput = getElement("#text", HTMLTextAreaElement);
const fileInput = getElement("#file", HTMLInputElement);
const linesCheckbox = getElement("#lines", HTMLInputElement);
const documentSelect = getElement("#documents", HTMLSelectElement);

textInput.value = readSetting("text") ?? "";
textInput.addEventListener("input", () => writeSetting("text", textInput.value));
submitOnEnter(textInput);
textInput.form?.addEventListener("submit", (event) => {
  event.preventDefault();
  if (textInput.value.trim()) openInput(undefined);
  else showError("Type or paste some text, or open a file.");
});
bindButton("#open-file", () => fileInput.click());
fileInput.addEventListener("change", () => {
  if (fileInput.files?.length) openInput(fileInput.files[0]);
  fileInput.value = ""; // so that choosing the same file again is a change
});
addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  openInput(event.dataTransfer.files[0]);
});
documentSelect.addEventListener("change", async () => {
  if (confirmLeaving())
    await openStoredDocument(Number(documentSelect.value)).then(resetPage, showError);
  else documentSelect.value = String(workspace.info?.id);
});
bindButton("#delete-document", () => deleteOpenDocument().catch(showError));
storageChannel.addEventListener("message", async ({ data: documentId }) => {
  // Another tab has changed this document. It also refits its own changes.
  if (documentId === workspace.info?.id) await loadDocument(documentId);
  await renderDocuments();
});

/** Opens the document that was open last. */
export async function restoreDocument() {
  // If storage is blocked there is nothing to restore, and the first write reports it.
  await openStoredDocument(Number(readSetting("document"))).catch(() => undefined);
}

/** @param {number} documentId If no document has it, the newest one is loaded. */
async function loadDocument(documentId) {
  const infos = await listDocuments();
  const info = infos.find(({ id }) => id === documentId) ?? infos[0];
  setDocument(info, info ? await loadSentences(info.id) : []);
}

/** @param {number} documentId */
async function openStoredDocument(documentId) {
  await loadDocument(documentId);
  refitSentences();
  await renderDocuments();
}

function confirmLeaving() {
  if (!workspace.hasStorageError || !workspace.info?.isEdited) return true;
  return confirm("The browser could not save your corrections. Discard them?");
}

/** @param {File | undefined} file The file to open instead of the typed text. */
function openInput(file) {
  if (!confirmLeaving()) return;
  const model = modelSelect.value;
  runTask(`Parsing with ${model}…`, async (task) => {
    const content = file ? await decodeFile(file) : textInput.value;
    const input = { name: file?.name ?? "The text", content, model };
    const hasSentencePerLine = linesCheckbox.checked;
    const { sentences, labels } = await readSentences({ ...input, hasSentencePerLine }, task);
    const name = file?.name ?? [...getText(sentences[0])].slice(0, MAX_NAME_LENGTH).join("");
    const info = { id: Date.now(), name, model, labels, isFile: Boolean(file), isEdited: false };
    orderSelect.value = file ? "confidence" : "text";
    setDocument(info, sentences);
    resetPage();
    revealList();
    await storeDocument();
    if (!workspace.hasStorageError) await deleteUneditedTexts(info);
    await renderDocuments();
  });
}

/** @param {DocumentInfo} currentInfo The only typed text to keep without a correction. */
async function deleteUneditedTexts(currentInfo) {
  for (const { id, isFile, isEdited } of await listDocuments()) {
    if (!isFile && !isEdited && id !== currentInfo.id) await deleteDocument(id);
  }
}

async function deleteOpenDocument() {
  const { info } = workspace;
  if (!info) return;
  if (info.isEdited && !confirm(`Delete “${info.name}” and its corrections from this browser?`))
    return;
  await deleteDocument(info.id);
  storageChannel.postMessage(info.id);
  await openStoredDocument(0);
  resetPage();
}

async function renderDocuments() {
  const { info, hasStorageError } = workspace;
  const infos = hasStorageError && info ? [info] : await listDocuments();
  /** @type {Intl.DateTimeFormatOptions} */
  const timeFormat = { dateStyle: "medium", timeStyle: "short" };
  const options = infos.map(({ id, name }) => {
    const isAmbiguous = infos.some((other) => other.name === name && other.id !== id);
    const time = isAmbiguous ? ` (${new Date(id).toLocaleString(undefined, timeFormat)})` : "";
    return new Option(name + time, String(id), false, id === workspace.info?.id);
  });
  documentSelect.replaceChildren(...options);
}
