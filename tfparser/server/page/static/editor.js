/** The selected word, and the commands that the inspector, the pointer and the keyboard share. */

/** @import {Column, Sentence} from "./sentence.js" */
import { formatCount } from "./dom.js";
import {
  EditError,
  hasEnhancedGraph,
  setValue,
  toggleChecked,
  unpinSentence,
  unpinValues,
} from "./edits.js";
import { clearError, showError, showNotice } from "./messages.js";
import { promptForText } from "./prompt.js";
import { mergeSentences, mergeWords, splitSentence, splitWord } from "./segmentation.js";
import { BLANK, findMultiwordToken, isPinned } from "./sentence.js";
import {
  findCard,
  findWordElement,
  getListedSentences,
  listElement,
  revealWord,
} from "./sentence_list.js";
import {
  applyEdit,
  findSentence,
  stepHistory,
  subscribeToChanges,
  workspace,
} from "./workspace.js";

/** @typedef {{sentence: Sentence, wordId: number}} SelectedWord */

/** @type {{key: number, wordId: number} | undefined} */
let selection;
let isPickingHead = false;
/** @type {(() => void)[]} */
const selectionListeners = [];

subscribeToChanges(({ type, removed, inserted }) => {
  if (type === "open") selection = undefined;
  if (type === "open" || type === "edit") stopPickingHead();
  if (type === "refit" && inserted.length === 1) highlightRefittedArcs(removed[0], inserted[0]);
  renderSelection();
});
// Cards come and go with the page, the order and the search.
new MutationObserver(renderSelection).observe(listElement, { childList: true });

/** @type {(listener: () => void) => void} */
export function subscribeToSelection(listener) {
  selectionListeners.push(listener);
}

/** @returns {SelectedWord | undefined} */
export function getSelectedWord() {
  const sentence = selection && findCard(selection.key) && findSentence(selection.key);
  if (!selection || !sentence) return undefined;
  return { sentence, wordId: Math.min(selection.wordId, sentence.words.length) };
}

export const isPicking = () => isPickingHead;

/**
 * Selects a word, scrolls to it and focuses it.
 * @param {number} key
 * @param {number} wordId
 */
export function selectWord(key, wordId) {
  stopPickingHead();
  if (!findCard(key)) revealWord(key, wordId);
  selection = { key, wordId };
  renderSelection();
  focusSelectedWord();
}

export function clearSelection() {
  stopPickingHead();
  selection = undefined;
  renderSelection();
}

export function focusSelectedWord() {
  const selected = getSelectedWord();
  if (!selected) return;
  revealWord(selected.sentence.key, selected.wordId);
  findWordElement(selected.sentence.key, selected.wordId)?.focus({ preventScroll: true });
}

/**
 * Selects a word as a click on it does or, while a head is being picked, makes it that head.
 * @param {number} key
 * @param {number} wordId
 */
export function activateWord(key, wordId) {
  const selected = getSelectedWord();
  if (!isPickingHead || !selected) {
    selectWord(key, wordId);
  } else if (key !== selected.sentence.key) {
    showError("The head must be in the same sentence. Merge the sentences first.");
  } else {
    selectWord(key, selected.wordId);
    if (wordId !== selected.wordId) correctValue("head", String(wordId));
  }
}

export function stopPickingHead() {
  if (!isPickingHead) return;
  isPickingHead = false;
  showNotice("");
  renderSelection();
}

/**
 * Sets and pins a value of the selected word. If a pinned arc conflicts, it offers to unpin that.
 * @param {Column} column
 * @param {string} value
 */
export function correctValue(column, value) {
  const selected = getSelectedWord();
  if (!selected) return false;
  const { sentence, wordId } = selected;
  return tryEdit(
    [sentence],
    () => [setValue(sentence, wordId, column, value)],
    (conflictingId) => ({
      label: `Unpin “${sentence.words[conflictingId - 1].form}” and apply`,
      run() {
        const current = findSentence(sentence.key);
        if (current?.words.length !== sentence.words.length) return;
        const unpinned = unpinValues(current, conflictingId, ["head", "deprel"]);
        tryEdit([current], () => [setValue(unpinned, wordId, column, value)]);
        selectWord(sentence.key, wordId);
      },
    }),
  );
}

/**
 * Pins the current value of the selected word, or unpins it. A head takes its label along.
 * @param {Column} column
 */
export function togglePin(column) {
  const selected = getSelectedWord();
  if (!selected) return;
  const { sentence, wordId } = selected;
  const word = sentence.words[wordId - 1];
  if (isPinned(sentence, word, column)) {
    /** @type {Column[]} */
    const columns = column === "head" ? ["head", "deprel"] : [column];
    tryEdit([sentence], () => [unpinValues(sentence, wordId, columns)]);
  } else if (word[column] === null || (column === "deprel" && word.deprel === BLANK)) {
    showError("This word has no arc to pin. Choose its head and its label.");
  } else {
    correctValue(column, String(word[column]));
  }
}

/** @param {Sentence} sentence */
export const toggleCheck = (sentence) => tryEdit([sentence], () => [toggleChecked(sentence)]);

/** Selects the least confident word of the next listed sentence that is not checked. */
export function selectNextUnchecked() {
  const sentences = getListedSentences();
  const start = sentences.findIndex(({ key }) => key === getSelectedWord()?.sentence.key) + 1;
  const next = [...sentences.slice(start), ...sentences.slice(0, start)].find(
    ({ isChecked }) => !isChecked,
  );
  if (!next) {
    showNotice("All listed sentences are checked.");
    return;
  }
  const confidences = next.words.map(({ confidence }) => confidence ?? 1);
  selectWord(next.key, confidences.indexOf(Math.min(...confidences)) + 1);
}

/** @param {"undo" | "redo"} direction */
export function applyHistoryStep(direction) {
  const selected = getSelectedWord();
  const hadFocus = listElement.contains(document.activeElement);
  const sentence = stepHistory(direction);
  if (!sentence) return;
  clearError();
  showNotice("");
  const wordId = selected?.sentence.key === sentence.key ? selected.wordId : 1;
  if (hadFocus || (selected && selected.sentence.key !== sentence.key))
    selectWord(sentence.key, wordId);
  else revealWord(sentence.key, wordId);
}

/** @type {Record<string, (selected: SelectedWord) => unknown>} */
const COMMANDS = {
  "pick-head"({ sentence, wordId }) {
    if (isPickingHead) return stopPickingHead();
    isPickingHead = true;
    clearError();
    showNotice(`Choose the head of “${sentence.words[wordId - 1].form}”.`, { isPersistent: true });
    renderSelection();
    return focusSelectedWord();
  },
  "make-root": () => correctValue("head", "0"),
  "pin-arc": ({ sentence, wordId }) =>
    togglePin(isPinned(sentence, sentence.words[wordId - 1], "deprel") ? "head" : "deprel"),
  "check-and-continue"({ sentence }) {
    if (sentence.isChecked || toggleCheck(sentence)) selectNextUnchecked();
  },
  async "split-word"({ sentence, wordId }) {
    const { form } = sentence.words[wordId - 1];
    const answer = await promptForText({
      title: "Split or edit the word",
      label: "Words, separated by spaces",
      value: form,
      option: findMultiwordToken(sentence, wordId) ? undefined : "Keep them as one multiword token",
    });
    const current = findSentence(sentence.key); // the parser may have refitted it meanwhile
    if (!answer || !current || (answer.text === form && !form.includes(" "))) return;
    const forms = answer.text.split(/\s+/).filter(Boolean);
    tryEdit([current], () => [splitWord(current, wordId, forms, answer.isOptionChecked)]);
  },
  "merge-words"({ sentence, wordId }) {
    tryEdit([sentence], () => [mergeWords(sentence, wordId)]);
  },
  "split-sentence"({ sentence, wordId }) {
    if (tryEdit([sentence], () => splitSentence(sentence, wordId, workspace.sentences))) {
      selectWord(sentence.key, wordId - 1);
    }
  },
  "merge-sentences"({ sentence }) {
    const next = workspace.sentences[workspace.sentences.indexOf(sentence) + 1];
    tryEdit([sentence, next], () => [mergeSentences(sentence, next)]);
  },
  "unpin-sentence": ({ sentence }) => tryEdit([sentence], () => [unpinSentence(sentence)]),
};

/** @param {string} name A key of `COMMANDS`, to run on the selected word. */
export function runCommand(name) {
  const selected = getSelectedWord();
  if (selected) COMMANDS[name](selected);
}

/**
 * Replaces `sentences` by the result of `edit`, or shows why it is refused.
 * @param {Sentence[]} sentences
 * @param {() => Sentence[]} edit
 * @param {(conflictingId: number) => import("./messages.js").Action} [createAction]
 * @returns {boolean} Whether the edit was applied.
 */
function tryEdit(sentences, edit, createAction) {
  let results;
  try {
    results = edit();
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    renderSelection();
    showError(error, error.conflictingId ? createAction?.(error.conflictingId) : undefined);
    return false;
  }
  clearError();
  applyEdit(sentences, results);
  if (sentences.some(hasEnhancedGraph) && !results.some(hasEnhancedGraph)) {
    showNotice(
      "This sentence's enhanced dependencies were removed with its old tree. Undo restores them.",
    );
  }
  return true;
}

/** @type {(previous: Sentence, sentence: Sentence) => void} */
function highlightRefittedArcs(previous, sentence) {
  const wordIds = sentence.words.flatMap(({ head, deprel }, index) => {
    const word = previous.words[index];
    return word.head === head && word.deprel === deprel ? [] : [index + 1];
  });
  for (const wordId of wordIds) {
    findCard(sentence.key)?.querySelector(`.arc[data-id="${wordId}"]`)?.classList.add("refitted");
  }
  const announcement =
    wordIds.length > 0 ? `The parser changed ${formatCount(wordIds.length, "arc")}.` : "";
  document.querySelector("#announcement")?.replaceChildren(announcement);
}

function renderSelection() {
  const selected = getSelectedWord();
  for (const element of listElement.querySelectorAll(".selected"))
    element.classList.remove("selected");
  listElement.classList.toggle("picking", isPickingHead);
  if (selected) {
    const card = findCard(selected.sentence.key);
    card?.classList.add("selected");
    for (const element of card?.querySelectorAll(`[data-id="${selected.wordId}"]`) ?? []) {
      element.classList.add("selected");
    }
  }
  for (const listener of selectionListeners) listener();
}
