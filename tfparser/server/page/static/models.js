/** The choice of a model. */

import { getElement } from "./dom.js";
import { readSetting, writeSetting } from "./storage.js";

export const modelSelect = getElement("#model", HTMLSelectElement);

/**
 * Returns `name` if the server offers that model, and otherwise the selected one. The server may
 * have been restarted with other models.
 * @param {string | null} name
 */
export function resolveModel(name) {
  const option = [...modelSelect.options].find(({ value }) => value === name);
  return option?.value ?? modelSelect.value;
}

modelSelect.value = resolveModel(readSetting("model"));
modelSelect.addEventListener("change", () => writeSetting("model", modelSelect.value));
