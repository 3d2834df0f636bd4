/** Downloads training data, and copies or saves the other formats. */

/** @import {Sentence} from "./sentence.js" */
import { callServer, splitIntoBatches } from "./api.js";
import { formatConllu } from "./conllu.js";
import { bindButton, formatCount, getElement } from "./dom.js";
import { getSelectedWord } from "./editor.js";
import { clearError, showError, showNotice } from "./messages.js";
import { resolveModel } from "./models.js";
import { findTreeError, hasPins, isPinned } from "./sentence.js";
import { getListedSentences, getMatches } from "./sentence_list.js";
import { workspace } from "./workspace.js";

const MAX_PREVIEW_LENGTH = 20_000;
/** @type {Record<string, string>} */
const FILE_SUFFIXES = {
  predictions: ".parsed.conllu",
  pinned: ".work.conllu",
  training: ".train.conllu",
  csv: ".csv",
  triples: ".triples.csv",
  svg: ".svg",
  latex: ".tex",
};

const dialog = getElement("#export-dialog", HTMLDialogElement);
const formatSelect = getElement("#export-format", HTMLSelectElement);
const scopeSelect = getElement("#export-scope", HTMLSelectElement);
const preview = getElement("#export-preview", HTMLTextAreaElement);
const statusLine = getElement("#export-status", HTMLElement);
const resultButtons = [
  bindButton("#export-copy", copyContent),
  bindButton("#export-save", () => saveFile(content, formatSelect.value)),
];

let content = "";
let controller = new AbortController();

bindButton("#download", downloadTrainingData);
bindButton("#export", () => {
  const isAvailable = {
    all: true,
    matches: Boolean(getMatches()),
    selected: Boolean(getSelectedWord()),
  };
  for (const [scope, isEnabled] of Object.entries(isAvailable)) {
    getElement(`[value=${scope}]`, HTMLOptionElement, scopeSelect).disabled = !isEnabled;
  }
  if (scopeSelect.selectedOptions[0].disabled) scopeSelect.value = "all";
  dialog.showModal();
  updateContent();
});
dialog.addEventListener("change", updateContent);
dialog.addEventListener("close", () => controller.abort());

function downloadTrainingData() {
  const sentences = workspace.sentences.filter(hasPins);
  if (sentences.length === 0) {
    showError("There is nothing to train on yet. Correct or check a sentence first.");
    return;
  }
  clearError();
  saveFile(formatConllu(sentences, { hasPredictions: false }), "training");
  const checkedCount = sentences.filter(({ isChecked }) => isChecked).length;
  const invalidCount = sentences.filter((sentence) => findTreeError(sentence)).length;
  const hasHeads = sentences.some((sentence) =>
    sentence.words.some((word) => isPinned(sentence, word, "head")),
  );
  if (invalidCount > 0) {
    showError(
      `Downloaded, but training will refuse it: ${formatCount(invalidCount, "tree is", "trees are")} invalid.`,
    );
  } else if (hasHeads) {
    const partialCount = formatCount(sentences.length - checkedCount, "partly corrected one");
    showNotice(`Downloaded ${formatCount(checkedCount, "checked sentence")} and ${partialCount}.`);
  } else {
    showError("Downloaded, but training also needs a pinned head or a checked sentence.");
  }
}

function selectSentences() {
  if (scopeSelect.value === "matches") return getListedSentences();
  const selection = getSelectedWord();
  return scopeSelect.value === "selected" && selection ? [selection.sentence] : workspace.sentences;
}

async function updateContent() {
  controller.abort();
  controller = new AbortController();
  const { signal } = controller;
  const sentences = selectSentences();
  for (const button of resultButtons) button.disabled = true;
  preview.value = "";
  statusLine.textContent = "Preparing…";
  try {
    content = await formatSentences(sentences, formatSelect.value, signal);
    preview.value =
      content.slice(0, MAX_PREVIEW_LENGTH) + (content.length > MAX_PREVIEW_LENGTH ? "…" : "");
    statusLine.textContent = `${formatCount(sentences.length, "sentence")}.`;
    for (const button of resultButtons) button.disabled = false;
  } catch (error) {
    if (!signal.aborted && error instanceof Error) statusLine.textContent = error.message;
  }
}

/** @type {(sentences: Sentence[], outputFormat: string, signal: AbortSignal) => Promise<string>} */
async function formatSentences(sentences, outputFormat, signal) {
  if (outputFormat === "predictions" || outputFormat === "pinned") {
    return formatConllu(sentences, { hasPredictions: outputFormat === "predictions" });
  }
  const { info } = workspace;
  const fields = { model: resolveModel(info?.model ?? null), name: info?.isFile ? info.name : "" };
  const isTable = outputFormat === "csv" || outputFormat === "triples";
  let result = "";
  for (const batch of isTable ? splitIntoBatches(sentences) : [sentences]) {
    const part = await callServer("export", { ...fields, outputFormat, sentences: batch }, signal);
    result += result ? part.content.slice(part.content.indexOf("\n") + 1) : part.content; // one header
  }
  return result;
}

async function copyContent() {
  try {
    await navigator.clipboard.writeText(content);
    statusLine.textContent = "Copied.";
  } catch {
    // A page from another machine, without HTTPS, has no access to the clipboard.
    preview.value = content;
    preview.focus();
    preview.select();
    statusLine.textContent = "The browser lets only you copy here. The text is selected.";
  }
}

/** @type {(text: string, format: string) => void} */
function saveFile(text, format) {
  const { info } = workspace;
  const stem = info?.isFile ? info.name.replace(/(\.(train|work|parsed))?\.\w+$/, "") : "text";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = stem + FILE_SUFFIXES[format];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
