/** Mouse and touch input on the trees. Only a mouse drags, since a finger scrolls. */

import { findEventTarget, getElement } from "./dom.js";
import { activateWord, correctValue, isPicking, selectWord, toggleCheck } from "./editor.js";
import { focusField } from "./inspector.js";
import { listElement } from "./sentence_list.js";
import { createSvgElement } from "./tree.js";
import { findSentence } from "./workspace.js";

const MIN_DRAG_DISTANCE = 6; // pixels
const SCROLL_ZONE_WIDTH = 40; // pixels at each side of a tree

let hasDragged = false;

/**
 * Returns the key of the sentence that contains `element`, and the id of its word or arc.
 * @param {Element} element
 */
export function locateElement(element) {
  const key = Number(element.closest("article")?.dataset.key);
  return { key, wordId: Number(element.getAttribute("data-id")) };
}

// The focus moves with the click. Earlier, the inspector could open under the pointer.
listElement.addEventListener("mousedown", (event) => {
  if (findEventTarget(event, ".word, .arc")) event.preventDefault();
});
listElement.addEventListener("click", (event) => {
  const element = findEventTarget(event, ".word, .arc, .check");
  if (!element || (hasDragged && event.detail > 0)) return;
  const { key, wordId } = locateElement(element);
  if (element.matches(".check")) {
    const sentence = findSentence(key);
    if (sentence) toggleCheck(sentence);
    return;
  }
  applyPendingInput();
  const editsLabel = element.matches(".arc") && !isPicking();
  activateWord(key, wordId);
  if (editsLabel) focusField("deprel");
});
listElement.addEventListener("pointerdown", (event) => {
  hasDragged = false;
  const word = findEventTarget(event, ".word");
  if (word && event.pointerType === "mouse" && event.button === 0) trackDrag(word, event);
});

/** Applies the inspector's focused field while its word is still selected. */
function applyPendingInput() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** @type {(word: Element, startEvent: PointerEvent) => void} */
function trackDrag(word, startEvent) {
  const { key, wordId } = locateElement(word);
  const scroller = word.closest(".tree");
  if (!scroller) return;
  const svg = getElement("svg", SVGSVGElement, scroller);
  const line = createSvgElement("path", { class: "drag-line" });
  const controller = new AbortController();
  const options = { signal: controller.signal };
  /** @type {(x: number, y: number) => DOMPoint} */
  const toSvgPoint = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()?.inverse());
  const start = toSvgPoint(startEvent.clientX, word.getBoundingClientRect().top);
  let pointer = startEvent;

  function drawFrame() {
    if (controller.signal.aborted || !scroller) return;
    const { left, right } = scroller.getBoundingClientRect();
    const rightOverlap = Math.max(0, pointer.clientX - right + SCROLL_ZONE_WIDTH);
    const leftOverlap = Math.max(0, left + SCROLL_ZONE_WIDTH - pointer.clientX);
    scroller.scrollLeft += (rightOverlap - leftOverlap) / 3;
    const end = toSvgPoint(pointer.clientX, pointer.clientY);
    const top = Math.min(start.y, end.y) - 50;
    line.setAttribute(
      "d",
      `M${start.x} ${start.y}Q${(start.x + end.x) / 2} ${top} ${end.x} ${end.y}`,
    );
    requestAnimationFrame(drawFrame);
  }

  function stopDrag() {
    controller.abort();
    line.remove();
  }

  addEventListener(
    "pointermove",
    (event) => {
      pointer = event;
      const distance = Math.hypot(event.pageX - startEvent.pageX, event.pageY - startEvent.pageY);
      if (hasDragged || distance < MIN_DRAG_DISTANCE) return;
      hasDragged = true;
      svg.append(line);
      drawFrame();
    },
    options,
  );
  addEventListener(
    "pointerup",
    (event) => {
      stopDrag();
      const target = findEventTarget(event, ".word");
      if (target === word) hasDragged = false; // a click with an unsteady hand
      if (!hasDragged || !target || !svg.contains(target)) return;
      applyPendingInput();
      selectWord(key, wordId);
      correctValue("head", String(locateElement(target).wordId));
    },
    options,
  );
  addEventListener("pointercancel", stopDrag, options);
  addEventListener("keydown", (event) => event.key === "Escape" && stopDrag(), options);
}
