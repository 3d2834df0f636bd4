/** A dialog that asks for one line of text. */

import { getElement } from "./dom.js";

const dialog = getElement("#prompt-dialog", HTMLDialogElement);
const textInput = getElement("#prompt-text", HTMLInputElement);
const checkbox = getElement("#prompt-option", HTMLInputElement);

/**
 * Shows the dialog. The result is `undefined` if the user cancels it.
 * @param {{title: string, label: string, value: string, option?: string}} request With `option`,
 *   the dialog has a checkbox of that name.
 */
export async function promptForText({ title, label, value, option }) {
  getElement("h2", HTMLElement, dialog).textContent = title;
  getElement("#prompt-label", HTMLElement).textContent = label;
  getElement("#prompt-option + span", HTMLElement).textContent = option ?? "";
  getElement("label:has(#prompt-option)", HTMLElement).hidden = !option;
  textInput.value = value;
  checkbox.checked = false;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue !== "apply") return undefined;
  return { text: textInput.value.normalize("NFC").trim(), isOptionChecked: checkbox.checked };
}
