/** The entry point, and the toolbar. The other modules bind their own controls on import. */

import "./exporting.js";
import "./keyboard.js";
import { restoreDocument } from "./documents.js";
import { bindButton, getElement } from "./dom.js";
import { applyHistoryStep, selectNextUnchecked } from "./editor.js";
import { runTask, showNotice } from "./messages.js";
import { modelSelect } from "./models.js";
import { reserveBarSpace, resetPage } from "./sentence_list.js";
import { reparseDocument, subscribeToChanges, workspace } from "./workspace.js";

const undoButton = bindButton("#undo", () => applyHistoryStep("undo"));
const redoButton = bindButton("#redo", () => applyHistoryStep("redo"));
const reparseButton = bindButton("#reparse", () => {
  const model = modelSelect.value;
  runTask(`Parsing with ${model}…`, async (task) => {
    await reparseDocument(model, task);
    resetPage();
    showNotice("The unchecked sentences were parsed again around their pinned values.");
  });
});
bindButton("#next-unchecked", selectNextUnchecked);
bindButton("#help", () => getElement("#help-dialog", HTMLDialogElement).showModal());
for (const button of document.querySelectorAll("dialog .cancel")) {
  button.addEventListener("click", () => button.closest("dialog")?.close());
}
modelSelect.addEventListener("change", renderToolbar);
subscribeToChanges(renderToolbar);

new ResizeObserver(reserveBarSpace).observe(getElement("#dock", HTMLElement));

function renderToolbar() {
  const { info, sentences, undoStack, redoStack, isOffline, hasStorageError } = workspace;
  const checkedCount = sentences.filter(({ isChecked }) => isChecked).length;
  const counts = [checkedCount, sentences.length].map((count) => count.toLocaleString("en"));
  getElement("#workspace", HTMLElement).hidden = !info;
  getElement("#introduction", HTMLElement).hidden = Boolean(info);
  getElement("#checked-count", HTMLElement).textContent = `${counts.join(" of ")} checked`;
  getElement("#checked-fraction", HTMLProgressElement).value =
    checkedCount / (sentences.length || 1);
  getElement("#offline", HTMLElement).hidden = !(
    isOffline && sentences.some(({ isStale }) => isStale)
  );
  getElement("#storage-error", HTMLElement).hidden = !hasStorageError;
  undoButton.disabled = undoStack.length === 0;
  redoButton.disabled = redoStack.length === 0;
  reparseButton.textContent = `Parse again with ${modelSelect.value}`;
}

await restoreDocument();
document.body.ariaBusy = "false";
