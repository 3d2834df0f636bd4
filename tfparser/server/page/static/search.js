/** Searches the open document with a Grew pattern, and steps through the matches. */

/** @import {Sentence} from "./sentence.js" */
/** @import {Match} from "./tree.js" */
import { callServer, splitIntoBatches } from "./api.js";
import { bindButton, formatCount, getElement, submitOnEnter } from "./dom.js";
import { clearError, runTask, showError } from "./messages.js";
import { resolveModel } from "./models.js";
import {
  findWordElement,
  getListedSentences,
  getMatches,
  listElement,
  renderList,
  revealWord,
  setMatches,
} from "./sentence_list.js";
import { readSetting, writeSetting } from "./storage.js";
import { subscribeToChanges, workspace } from "./workspace.js";

export const patternInput = getElement("#pattern", HTMLTextAreaElement);
const resultBar = getElement("#matches", HTMLElement);

let activePattern = "";
let matchIndex = 0;

patternInput.value = readSetting("pattern") ?? "";
patternInput.addEventListener("input", () => writeSetting("pattern", patternInput.value));
submitOnEnter(patternInput);
patternInput.form?.addEventListener("submit", (event) => {
  event.preventDefault();
  if (patternInput.value.trim()) searchDocument(patternInput.value);
  else if (getMatches()) clearSearch();
  else showError("Type a pattern to search for, such as: pattern { V -[obj]-> O }");
});
const stepButtons = [
  bindButton("#previous-match", () => showMatch(matchIndex - 1)),
  bindButton("#next-match", () => showMatch(matchIndex + 1)),
];
bindButton("#clear-search", clearSearch);
subscribeToChanges(({ inserted }) => {
  renderCount();
  const sentences = inserted.filter(({ key, isStale }) => !isStale && getMatches()?.has(key));
  if (sentences.length > 0) refreshMatches(sentences).catch(showError);
});

/**
 * @param {string} pattern
 * @param {Sentence[]} sentences
 * @param {AbortSignal} [signal]
 * @returns {Promise<{matches: Match[][], warning: string | null}>}
 */
function fetchMatches(pattern, sentences, signal) {
  const model = resolveModel(workspace.info?.model ?? null);
  return callServer("search", { model, pattern, sentences }, signal);
}

/** @param {string} pattern */
function searchDocument(pattern) {
  runTask("Searching…", async ({ signal, setProgress }) => {
    const { info } = workspace;
    const batches = splitIntoBatches(workspace.sentences);
    const matchesByKey = new Map();
    const warnings = [];
    for (const [batchIndex, batch] of batches.entries()) {
      const { matches, warning } = await fetchMatches(pattern, batch, signal);
      for (const [index, { key }] of batch.entries()) {
        if (matches[index].length > 0) matchesByKey.set(key, matches[index]);
      }
      warnings.push(warning);
      setProgress((batchIndex + 1) / batches.length);
    }
    if (workspace.info !== info) return;
    if (warnings.every(Boolean)) showError(warnings[0]);
    activePattern = pattern;
    setMatches(matchesByKey);
    showMatch(0);
  });
}

/** @param {Sentence[]} sentences Listed sentences that have changed. */
async function refreshMatches(sentences) {
  const matchesByKey = getMatches();
  const { matches } = await fetchMatches(activePattern, sentences);
  for (const [index, sentence] of sentences.entries()) {
    if (workspace.sentences.includes(sentence)) matchesByKey?.set(sentence.key, matches[index]);
  }
  renderList();
  renderCount();
}

function clearSearch() {
  clearError();
  setMatches(undefined);
  renderCount();
  patternInput.focus();
}

function listMatches() {
  const matchesByKey = getMatches();
  if (!matchesByKey) return [];
  return getListedSentences().flatMap(({ key }) =>
    (matchesByKey.get(key) ?? []).map((match) => ({ key, match })),
  );
}

function renderCount() {
  const matches = listMatches();
  const sentenceCount = new Set(matches.map(({ key }) => key)).size;
  const position = Math.min(matchIndex + 1, matches.length);
  const total = `${formatCount(matches.length, "match", "matches")} in ${formatCount(sentenceCount, "sentence")}`;
  resultBar.hidden = !getMatches();
  getElement("output", HTMLElement, resultBar).textContent =
    matches.length > 0 ? `${position} of ${total}` : "No match";
  for (const button of stepButtons) button.disabled = matches.length === 0;
  for (const element of listElement.querySelectorAll(".current-match")) {
    element.classList.remove("current-match");
  }
}

/** @param {number} index The index of a match. It wraps around. */
function showMatch(index) {
  const matches = listMatches();
  matchIndex = (index + matches.length) % matches.length || 0;
  renderCount();
  if (matches.length === 0) return;
  const { key, match } = matches[matchIndex];
  const wordIds = Object.values(match).filter(Boolean); // 0 is the anchor node
  revealWord(key, wordIds[0] ?? 1);
  // The first node is scrolled to last, so it is visible even if the others do not fit.
  for (const wordId of wordIds.toReversed()) {
    const element = findWordElement(key, wordId);
    element?.classList.add("current-match");
    element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
