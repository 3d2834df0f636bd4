/** Keyboard shortcuts. The help dialog in `demo.html` lists them. */

/** @import {Column} from "./sentence.js" */
import { findEventTarget, getElement } from "./dom.js";
import {
  activateWord,
  applyHistoryStep,
  focusSelectedWord,
  getSelectedWord,
  isPicking,
  runCommand,
  selectNextUnchecked,
  selectWord,
  stopPickingHead,
} from "./editor.js";
import { closeInspector, focusField } from "./inspector.js";
import { clearError } from "./messages.js";
import { locateElement } from "./pointer.js";
import { patternInput } from "./search.js";
import { findWordElement, getListedSentences, listElement, revealWord } from "./sentence_list.js";
import { isRightToLeft } from "./tree.js";
import { findSentence } from "./workspace.js";

/** @type {Record<string, string>} */
const COMMANDS_BY_KEY = {
  h: "pick-head",
  r: "make-root",
  p: "pin-arc",
  c: "check-and-continue",
  s: "split-word",
  j: "merge-words",
  S: "split-sentence",
  J: "merge-sentences",
  U: "unpin-sentence",
};
/** @type {Record<string, Column>} */
const FIELDS_BY_KEY = { l: "deprel", t: "upos", m: "lemma", f: "feats", x: "xpos" };

addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
  if (handleKey(event)) event.preventDefault();
});
// A word that gets the focus from Tab is selected. One that already had it stays as it is.
listElement.addEventListener("keyup", (event) => {
  const word = findEventTarget(event, ".word");
  if (event.key !== "Tab" || !word || isPicking()) return;
  const { key, wordId } = locateElement(word);
  selectWord(key, wordId);
});

/**
 * Returns the key's name. A letter is in upper case only with Shift, and on a non-Latin layout it
 * is the Latin letter of the same key.
 * @param {KeyboardEvent} event
 */
function getKeyName({ key, code, shiftKey }) {
  const isOtherScript = /^[^\p{ASCII}\p{Script=Latin}]{1,2}$/u.test(key) && code.startsWith("Key");
  const name = isOtherScript ? code.slice("Key".length) : key;
  if (name.length > 1) return name;
  return shiftKey ? name.toUpperCase() : name.toLowerCase();
}

/** @type {(event: KeyboardEvent) => boolean} Returns whether the key is a shortcut. */
function handleKey(event) {
  const name = getKeyName(event);
  if (name === "Escape") {
    if (clearError()) return true;
    if (isPicking()) {
      stopPickingHead();
      focusSelectedWord();
    } else closeInspector();
    return true;
  }
  if (findEventTarget(event, "textarea, input:not([type=checkbox])")) return false;
  if (event.ctrlKey || event.metaKey) {
    if (!["z", "Z", "y"].includes(name)) return false;
    applyHistoryStep(name === "z" ? "undo" : "redo");
    return true;
  }
  if (findEventTarget(event, "select")) return false;
  const word = findEventTarget(event, ".word");
  if (word && handleWordKey(name, word)) return true;
  if (name === "?") getElement("#help-dialog", HTMLDialogElement).showModal();
  else if (name === "/") patternInput.focus();
  else if (name === "n") selectNextUnchecked();
  else if (!getSelectedWord()) return false;
  else if (name in FIELDS_BY_KEY) focusField(FIELDS_BY_KEY[name]);
  else if (name in COMMANDS_BY_KEY) !event.repeat && runCommand(COMMANDS_BY_KEY[name]);
  else return false;
  return true;
}

/** @type {(name: string, word: Element) => boolean} Handles a key on the focused `word`. */
function handleWordKey(name, word) {
  const { key, wordId } = locateElement(word);
  const sentence = findSentence(key);
  if (!sentence) return false;
  if (name === "Enter" || name === " ") {
    const opensFields = !isPicking() && word.matches(".selected");
    activateWord(key, wordId);
    if (opensFields) focusField("head");
    return true;
  }
  if (name === "ArrowUp" || name === "ArrowDown") {
    const sentences = getListedSentences();
    const neighbor = sentences[sentences.indexOf(sentence) + (name === "ArrowUp" ? -1 : 1)];
    if (neighbor && !isPicking()) selectWord(neighbor.key, 1);
    return true;
  }
  const step = isRightToLeft(sentence) ? -1 : 1;
  const wordCount = sentence.words.length;
  /** @type {Record<string, number>} */
  const targetIds = {
    ArrowLeft: wordId - step,
    ArrowRight: wordId + step,
    Home: 1,
    End: wordCount,
  };
  if (!(name in targetIds)) return false;
  const targetId = Math.max(1, Math.min(targetIds[name], wordCount));
  if (isPicking()) {
    revealWord(key, targetId);
    findWordElement(key, targetId)?.focus({ preventScroll: true });
  } else selectWord(key, targetId);
  return true;
}
