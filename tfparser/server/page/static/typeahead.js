/** Selects an option by typing. A browser's own search cannot select `cc`, since `c` `c` cycles. */

/**
 * Makes typed text select the first option that starts with it, or that has it as its value.
 * @param {HTMLSelectElement} select It gets an `input` event, and no `change` event.
 */
export function enableTypeahead(select) {
  let typedText = "";
  /** @type {(prefix: string) => HTMLOptionElement | undefined} */
  const findOption = (prefix) =>
    [...select.options].find(
      ({ text, value }) => value === prefix || text.toLowerCase().startsWith(prefix),
    );

  select.addEventListener("focus", () => {
    typedText = "";
  });
  select.addEventListener("keydown", (event) => {
    if (event.key === "Backspace" || event.key.startsWith("Arrow")) typedText = "";
    if (!/^\S$/u.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const character = event.key.toLowerCase();
    typedText = findOption(typedText + character) ? typedText + character : character;
    const option = findOption(typedText);
    if (!option) return;
    option.selected = true;
    select.dispatchEvent(new Event("input"));
  });
}
