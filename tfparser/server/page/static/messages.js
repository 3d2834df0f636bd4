/** Errors, notices and the progress of long tasks, at the bottom of the window. */

import { bindButton, getElement } from "./dom.js";

/**
 * @typedef {{label: string, run: () => void}} Action
 * @typedef {{signal: AbortSignal, setProgress: (fraction: number) => void}} Task
 */

const NOTICE_TIMEOUT = 6_000; // milliseconds

const errorBox = getElement("#error-box", HTMLElement);
const errorText = getElement("#error", HTMLElement);
const notice = getElement("#notice", HTMLElement);
const taskBox = getElement("#task", HTMLElement);
const progress = getElement("progress", HTMLProgressElement, taskBox);

/** @type {Action | undefined} */
let errorAction;
/** @type {Element | null} */
let previousFocus = null;
/** @type {AbortController | undefined} */
let taskController;
let noticeTimer = 0;

const actionButton = bindButton("#error-action", () => {
  const action = errorAction;
  clearError();
  action?.run();
});
bindButton("#error-close", clearError);
bindButton("#task-cancel", () => taskController?.abort());

/**
 * Shows `error` until it is dismissed. The button of `action` takes the focus.
 * @param {unknown} error An `Error` or a message.
 * @param {Action} [action]
 */
export function showError(error, action) {
  showNotice("");
  errorBox.hidden = false;
  errorText.textContent = error instanceof Error ? error.message : String(error);
  errorAction = action;
  actionButton.hidden = !action;
  actionButton.textContent = action?.label ?? "";
  previousFocus = document.activeElement;
  if (action) actionButton.focus();
}

/** Hides the error, and returns whether there was one. */
export function clearError() {
  if (errorBox.hidden) return false;
  const hasFocus = errorBox.contains(document.activeElement);
  errorBox.hidden = true;
  errorText.textContent = "";
  if (hasFocus && (previousFocus instanceof HTMLElement || previousFocus instanceof SVGElement)) {
    previousFocus.focus({ preventScroll: true });
  }
  return true;
}

/**
 * Shows `message` for a few seconds or, if `isPersistent`, until the next notice.
 * @param {string} message
 */
export function showNotice(message, { isPersistent = false } = {}) {
  clearTimeout(noticeTimer);
  notice.textContent = message;
  if (!isPersistent) noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_TIMEOUT);
}

/**
 * Runs `work` with a progress bar, and shows its error. It cancels the previous task.
 * @param {string} label
 * @param {(task: Task) => Promise<void>} work
 */
export async function runTask(label, work) {
  taskController?.abort();
  const controller = new AbortController();
  taskController = controller;
  clearError();
  getElement("span", HTMLElement, taskBox).textContent = label;
  progress.removeAttribute("value");
  taskBox.hidden = false;
  try {
    await work({
      signal: controller.signal,
      setProgress: (fraction) => progress.setAttribute("value", String(fraction)),
    });
  } catch (error) {
    if (!controller.signal.aborted) showError(error);
  } finally {
    if (taskController === controller) taskBox.hidden = true;
  }
}
