/** Typed access to the elements of `demo.html`. */

/**
 * Returns the first element in `parent` that matches `selector`, which must be a `type`.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [parent]
 * @returns {T}
 */
export function getElement(selector, type, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`${selector} matches no ${type.name}.`);
  return element;
}

/** @type {(selector: string, listener: () => unknown) => HTMLButtonElement} */
export function bindButton(selector, listener) {
  const button = getElement(selector, HTMLButtonElement);
  button.addEventListener("click", () => listener());
  return button;
}

/** @type {(event: Event, selector: string) => Element | null} */
export const findEventTarget = (event, selector) =>
  event.target instanceof Element ? event.target.closest(selector) : null;

/**
 * Makes Enter submit the form of `textArea`. A touch keyboard has no Shift+Enter, so its Enter
 * still starts a new line.
 * @param {HTMLTextAreaElement} textArea
 */
export function submitOnEnter(textArea) {
  textArea.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    textArea.form?.requestSubmit();
  });
}

/**
 * Sets the text of `element`. An unchanged text is not replaced, which would cause a new layout.
 * @type {(element: Element, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(count: number, singular: string, plural?: string) => string} */
export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
