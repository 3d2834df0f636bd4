/** The sentences in their chosen order. Only one page of them is drawn. */

/** @import {Sentence} from "./sentence.js" */
/** @import {Match} from "./tree.js" */
import { bindButton, getElement, setText } from "./dom.js";
import { computeMeanConfidence, findTreeError, getComment, getText } from "./sentence.js";
import { readSetting, writeSetting } from "./storage.js";
import { drawTree, isRightToLeft } from "./tree.js";
import { subscribeToChanges, workspace } from "./workspace.js";

/** @typedef {{element: HTMLElement, sentence?: Sentence, matches?: Match[]}} Card */

const PAGE_SIZE = 20;
const BAR_MARGIN = 8; // pixels

export const listElement = getElement("main", HTMLElement);
export const orderSelect = getElement("#order", HTMLSelectElement);
const fitCheckbox = getElement("#fit", HTMLInputElement);
const pageInput = getElement("#page-number", HTMLInputElement);
const cardTemplate = getElement("#card", HTMLTemplateElement);
const previousButton = bindButton("#previous-page", () => turnToPage(pageIndex - 1));
const nextButton = bindButton("#next-page", () => turnToPage(pageIndex + 1));

/** @type {Map<number, Card>} The cards of the current page, by sentence key. */
let cards = new Map();
/** @type {Map<number, Match[]> | undefined} While it is set, only its sentences are listed. */
let matchesByKey;
let pageIndex = Number(readSetting("page"));

orderSelect.value = readSetting("order") ?? "text";
orderSelect.addEventListener("change", resetPage);
fitCheckbox.checked = readSetting("fit") === "true";
listElement.classList.toggle("fitted", fitCheckbox.checked);
fitCheckbox.addEventListener("change", () => {
  listElement.classList.toggle("fitted", fitCheckbox.checked);
  writeSetting("fit", String(fitCheckbox.checked));
});
pageInput.addEventListener("change", () =>
  turnToPage(Math.round(pageInput.valueAsNumber) - 1 || 0),
);
subscribeToChanges(({ type, inserted }) => {
  if (type === "open") matchesByKey = undefined;
  // An edited sentence stays in a search's results, even if it no longer matches.
  if (type === "edit") for (const { key } of inserted) matchesByKey?.set(key, []);
  renderList();
});

/** Returns the sentences of all pages, in the listed order. */
export function getListedSentences() {
  const sentences = workspace.sentences.filter(({ key }) => matchesByKey?.has(key) ?? true);
  return orderSelect.value === "text" ? sentences : sentences.sort((a, b) => a.rank - b.rank);
}

export const getMatches = () => matchesByKey;

/** @param {Map<number, Match[]> | undefined} matches The result of a search, or none. */
export function setMatches(matches) {
  matchesByKey = matches;
  resetPage();
}

/** Shows the first page. */
export function resetPage() {
  pageIndex = 0;
  renderList();
}

/** @type {(key: number) => HTMLElement | undefined} */
export const findCard = (key) => cards.get(key)?.element;

/** @type {(key: number, wordId: number) => SVGElement | undefined} */
export const findWordElement = (key, wordId) =>
  findCard(key)?.querySelector(`.word[data-id="${wordId}"]`) ?? undefined;

/**
 * Turns to the page of a sentence, and scrolls to one of its words.
 * @param {number} key
 * @param {number} wordId
 */
export function revealWord(key, wordId) {
  if (!cards.has(key)) {
    const index = getListedSentences().findIndex((sentence) => sentence.key === key);
    if (index < 0) return;
    pageIndex = Math.floor(index / PAGE_SIZE);
    renderList();
  }
  reserveBarSpace();
  findCard(key)?.scrollIntoView({ block: "nearest" });
  findWordElement(key, wordId)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Scrolls to the first sentence, which on a phone is below the form. */
export function revealList() {
  reserveBarSpace();
  listElement.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/** Keeps scrolled-to content clear of the bars that cover the top and the bottom of the window. */
export function reserveBarSpace() {
  const [top, bottom] = ["#toolbar", "#dock"].map(
    (selector) => `${getElement(selector, HTMLElement).offsetHeight + BAR_MARGIN}px`,
  );
  // Not custom properties: those are inherited, so a change would restyle every tree.
  document.documentElement.style.scrollPaddingBlock = `${top} ${bottom}`;
  getElement("#dock-space", HTMLElement).style.height = bottom;
}

/** Updates the cards of the current page. A tree is drawn again only if it has changed. */
export function renderList() {
  const sentences = getListedSentences();
  const pageCount = Math.ceil(sentences.length / PAGE_SIZE);
  pageIndex = Math.max(0, Math.min(pageIndex, pageCount - 1));
  const previousCards = cards;
  cards = new Map();
  for (const sentence of sentences.slice(pageIndex * PAGE_SIZE, (pageIndex + 1) * PAGE_SIZE)) {
    const card = previousCards.get(sentence.key) ?? createCard(sentence.key);
    cards.set(sentence.key, card);
    updateCard(card, sentence);
  }
  // Moving an element would remove the focus from it, so one that is in its position stays.
  for (const [key, { element }] of previousCards) if (!cards.has(key)) element.remove();
  for (const [index, { element }] of [...cards.values()].entries()) {
    const currentElement = listElement.children[index] ?? null;
    if (currentElement !== element) listElement.insertBefore(element, currentElement);
  }
  getElement("#pages", HTMLElement).hidden = pageCount <= 1;
  getElement("#page-count", HTMLElement).textContent = String(pageCount);
  pageInput.value = String(pageIndex + 1);
  previousButton.disabled = pageIndex === 0;
  nextButton.disabled = pageIndex >= pageCount - 1;
  writeSetting("page", pageIndex);
  writeSetting("order", orderSelect.value);
}

/** @param {number} index */
function turnToPage(index) {
  pageIndex = index;
  renderList();
  reserveBarSpace();
  listElement.scrollIntoView();
  listElement.focus({ preventScroll: true });
}

/** @type {(key: number) => Card} */
function createCard(key) {
  const element = getElement(
    "article",
    HTMLElement,
    document.importNode(cardTemplate.content, true),
  );
  element.dataset.key = String(key);
  return { element };
}

/** @type {(card: Card, sentence: Sentence) => void} */
function updateCard(card, sentence) {
  const { element } = card;
  /** @type {(selector: string) => HTMLElement} */
  const getPart = (selector) => getElement(selector, HTMLElement, element);
  setText(getPart(".details"), describeSentence(sentence));
  const matches = matchesByKey?.get(sentence.key);
  if (card.sentence === sentence && card.matches === matches) return;
  Object.assign(card, { sentence, matches });
  element.classList.toggle("checked", sentence.isChecked);
  element.ariaBusy = String(sentence.isStale);
  getPart(".check").ariaPressed = String(sentence.isChecked);
  getPart(".text").textContent = getText(sentence);
  getPart(".tree-error").textContent = findTreeError(sentence)?.message ?? "";
  getPart(".text").dir = isRightToLeft(sentence) ? "rtl" : "ltr";
  getPart(".tree").dir = getPart(".text").dir;
  // The selected sentence's words stay where they are on the screen if its tree's height changes.
  const previousBottom = element.matches(".selected") && element.getBoundingClientRect().bottom;
  const height = drawTree(getElement("svg", SVGSVGElement, element), sentence, matches ?? []);
  getPart(".tree").style.containIntrinsicHeight = `auto ${height}px`;
  if (previousBottom) scrollBy(0, element.getBoundingClientRect().bottom - previousBottom);
}

/** @param {Sentence} sentence */
function describeSentence(sentence) {
  const sentenceId = getComment(sentence, "sent_id") ?? workspace.sentences.indexOf(sentence) + 1;
  const details = [
    `Sentence ${sentenceId}`,
    sentence.model ? `model ${sentence.model}` : "as opened",
  ];
  if (sentence.isStale) details.push("waiting for the parser…");
  else if (!sentence.isChecked)
    details.push(`confidence ${computeMeanConfidence(sentence).toFixed(2)}`);
  return details.join(" · ");
}
