/** The panel that shows and edits the selected word. */

/** @import {Column, Sentence, Word} from "./sentence.js" */
import { bindButton, findEventTarget, getElement } from "./dom.js";
import {
  clearSelection,
  correctValue,
  focusSelectedWord,
  getSelectedWord,
  isPicking,
  runCommand,
  subscribeToSelection,
  togglePin,
} from "./editor.js";
import { showError } from "./messages.js";
import { promptForText } from "./prompt.js";
import { BLANK, COLUMNS, isPinned } from "./sentence.js";
import { enableTypeahead } from "./typeahead.js";
import { subscribeToChanges, workspace } from "./workspace.js";

const CUSTOM_VALUE = "Other…";
const MAX_SUGGESTION_COUNT = 30;

export const inspector = getElement("#inspector", HTMLElement);
const standardValues = {
  upos: inspector.dataset.tags?.split(" ") ?? [],
  deprel: inspector.dataset.relations?.split(" ") ?? [],
};
/** The standard values, and those of the open document. */
const knownValues = { upos: new Set(standardValues.upos), deprel: new Set(standardValues.deprel) };
/** @type {Set<Column>} The fields with input that is not applied yet. */
const dirtyColumns = new Set();
let renderedWordKey = "";

for (const column of COLUMNS) bindField(column);
bindButton("#close-inspector", closeInspector);
inspector.addEventListener("click", (event) => {
  const command = findEventTarget(event, "[data-command]")?.getAttribute("data-command");
  if (command) runCommand(command);
});
getField("feats").addEventListener("focus", suggestFeatures);
subscribeToSelection(renderInspector);
subscribeToChanges(({ type, inserted }) => {
  for (const column of /** @type {const} */ (["upos", "deprel"])) {
    if (type === "open") knownValues[column] = new Set(standardValues[column]);
    for (const { words } of type === "open" ? workspace.sentences : inserted) {
      for (const word of words) knownValues[column].add(word[column]);
    }
  }
});

/** @param {Column} column */
export function focusField(column) {
  const field = getField(column);
  field.focus();
  if (field instanceof HTMLInputElement && column !== "feats") field.select();
}

export function closeInspector() {
  focusSelectedWord();
  clearSelection();
}

/** @param {Column} column */
function getField(column) {
  const type = ["head", "deprel", "upos"].includes(column) ? HTMLSelectElement : HTMLInputElement;
  return /** @type {HTMLSelectElement | HTMLInputElement} */ (
    getElement(`#${column}`, /** @type {typeof HTMLElement} */ (type))
  );
}

/**
 * Applies a field on Enter, on leaving it, and on a choice from its list. Keys that step through a
 * closed list apply nothing, since each intermediate value would be pinned.
 * @param {Column} column
 */
function bindField(column) {
  /** @type {HTMLElement} */
  const field = getField(column);
  let isStepping = false;
  if (field instanceof HTMLSelectElement) enableTypeahead(field);
  field.addEventListener("input", () => dirtyColumns.add(column));
  field.addEventListener("keydown", (event) => {
    isStepping = !event.altKey && ![" ", "F4", "Enter", "Tab"].includes(event.key);
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    const { value } = getField(column);
    const isApplied = event.key === "Enter" && dirtyColumns.has(column);
    dirtyColumns.delete(column);
    focusSelectedWord();
    if (isApplied) applyValue(column, value);
    else renderInspector();
  });
  for (const type of ["keyup", "blur"]) {
    field.addEventListener(type, () => {
      isStepping = false;
    });
  }
  const applyField = () =>
    dirtyColumns.delete(column) && applyValue(column, getField(column).value);
  field.addEventListener("blur", () => document.hasFocus() && applyField());
  field.addEventListener("change", () => {
    if (field instanceof HTMLSelectElement && !isStepping) applyField();
  });
  bindButton(`#pin-${column}`, () => togglePin(column));
}

/** @type {(column: Column, value: string) => Promise<void>} */
async function applyValue(column, value) {
  const field = getField(column);
  if (field instanceof HTMLInputElement) {
    if (correctValue(column, value)) return;
    field.value = value; // refused text stays, to be corrected
    dirtyColumns.add(column);
  } else if (value === CUSTOM_VALUE) {
    renderInspector();
    const title = column === "upos" ? "Another tag" : "Another label";
    const text = (await promptForText({ title, label: "Name", value: "" }))?.text;
    if (text && /\s|^_$/.test(text))
      showError(`A name has no spaces, and is not _. Received: “${text}”.`);
    else if (text) correctValue(column, text);
  } else {
    correctValue(column, value);
  }
}

function renderInspector() {
  const selected = getSelectedWord();
  inspector.hidden = !selected;
  const wordKey = `${selected?.sentence.key} ${selected?.wordId}`;
  if (wordKey !== renderedWordKey) dirtyColumns.clear();
  renderedWordKey = wordKey;
  if (!selected) return;
  const { sentence, wordId } = selected;
  const word = sentence.words[wordId - 1];
  getElement("#word-form", HTMLElement).textContent = word.form;
  getElement("#word-misc", HTMLElement).textContent = word.misc === BLANK ? "" : word.misc;
  getElement("[data-command=pick-head]", HTMLElement).ariaPressed = String(isPicking());
  for (const column of COLUMNS) {
    getElement(`#pin-${column}`, HTMLElement).ariaPressed = String(
      isPinned(sentence, word, column),
    );
    if (dirtyColumns.has(column)) continue;
    const field = getField(column);
    if (field instanceof HTMLSelectElement) setOptions(field, listOptions(column, sentence, word));
    const value = word[column] === BLANK ? "" : String(word[column] ?? "");
    if (field.value !== value) field.value = value;
  }
}

/** @type {(column: Column, sentence: Sentence, word: Word) => [string, string][]} Texts and values. */
function listOptions(column, sentence, word) {
  if (column === "upos" || column === "deprel") {
    const modelLabels = column === "deprel" ? (workspace.info?.labels ?? []) : [];
    const values = new Set([...knownValues[column], ...modelLabels, word[column]]);
    values.delete(BLANK);
    return [...[...values].sort(), CUSTOM_VALUE].map((value) => [value, value]);
  }
  /** @type {[string, string][]} */
  const heads = sentence.words.map(({ form }, index) => [
    `${form} \u200e(${index + 1})`,
    `${index + 1}`,
  ]);
  return [["(root)", "0"], ...heads.toSpliced(sentence.words.indexOf(word), 1)];
}

/**
 * Replaces the options only if they differ, since that closes an open list.
 * @type {(select: HTMLSelectElement, options: [string, string][]) => void}
 */
function setOptions(select, options) {
  const currentOptions = [...select.options].map(({ textContent, value }) => [textContent, value]);
  if (JSON.stringify(currentOptions) === JSON.stringify(options)) return;
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
}

/** Offers the most frequent features of the document's words with the selected word's tag. */
function suggestFeatures() {
  const upos = getField("upos").value;
  const counts = new Map();
  for (const { words } of workspace.sentences) {
    for (const word of words) {
      if (word.upos === upos && word.feats !== BLANK)
        counts.set(word.feats, (counts.get(word.feats) ?? 0) + 1);
    }
  }
  const values = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_SUGGESTION_COUNT);
  getElement("#feature-suggestions", HTMLElement).replaceChildren(
    ...values.map(([value]) => new Option(value)),
  );
}
