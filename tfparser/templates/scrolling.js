/** Scrolls the trees of a saved search or evaluation report to the words concerned. */

/**
 * @param {Element} container An element that scrolls horizontally.
 * @param {string} selector Selects the descendant to center. Only the first result is used.
 */
function centerDescendant(container, selector) {
  const target = container.querySelector(selector);
  if (target) container.scrollLeft += getCenterX(target) - getCenterX(container);
}

/** @param {Element} element */
function getCenterX(element) {
  const { left, width } = element.getBoundingClientRect();
  return left + width / 2;
}

for (const tree of document.querySelectorAll(".matches .tree")) {
  centerDescendant(tree, ".word.matched");
}

for (const row of document.querySelectorAll("details")) {
  row.addEventListener("toggle", () => {
    if (!row.open) return;
    for (const pair of row.querySelectorAll(".pair")) centerDescendant(pair, ".marker");
  });
}
