/** Draws a sentence as SVG. It runs in the browser, which can measure text and needs no server. */

/** @import {Sentence} from "./sentence.js" */
import { setText } from "./dom.js";
import { BLANK, isPinned } from "./sentence.js";

/** @typedef {Record<string, number>} Match The word id of each node of a search pattern. */

const MIN_CONFIDENCE = 0.7; // as in drawing.py
const FORM_FONT = "17px system-ui, sans-serif"; // both as in page.css
const TAG_FONT = "600 12px system-ui, sans-serif";
const MIN_COLUMN_WIDTH = 48;
const COLUMN_PADDING = 18;
const LABEL_PADDING = 30;
const LEVEL_HEIGHT = 24;
const MARGIN = 12;
const WORD_HEIGHT = 62;
const TOKEN_HEIGHT = 22;
const LETTER = /\p{L}/gu;
const RIGHT_TO_LEFT_LETTER =
  /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

const measuringContext = document.createElement("canvas").getContext("2d");

/**
 * Returns whether most letters of `sentence` are written from right to left.
 * @param {Sentence} sentence
 */
export function isRightToLeft(sentence) {
  const letters = sentence.words.flatMap(({ form }) => form.match(LETTER) ?? []);
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT_LETTER.test(letter)).length > letters.length;
}

/**
 * Creates an SVG element. `text` is never interpreted as markup.
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function createSvgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  element.textContent = text;
  setAttributes(element, attributes);
  return element;
}

/**
 * Draws `sentence` into `svg`. The words' elements are reused, so the focus survives a redraw.
 * @param {SVGSVGElement} svg Has one group for the arcs, one for the words and one for the tokens.
 * @param {Sentence} sentence
 * @param {Match[]} matches
 * @returns {number} The height of the drawing, in pixels.
 */
export function drawTree(svg, sentence, matches) {
  const { words, multiwordTokens } = sentence;
  const nodeNames = words.map((_, index) => listNodeNames(matches, index + 1));
  const { centers, widths, width } = computeColumns(sentence, nodeNames);
  const levels = computeArcLevels(sentence);
  const rootLevel = Math.max(...levels) + 1;
  const baseline = MARGIN + rootLevel * LEVEL_HEIGHT;
  const height = baseline + WORD_HEIGHT + (multiwordTokens.length > 0 ? TOKEN_HEIGHT : 2);
  setAttributes(svg, { width, height, viewBox: `0 0 ${width} ${height}` });
  const [arcGroup, wordGroup, tokenGroup] = svg.children;

  const arcs = words.flatMap((word, index) => {
    if (word.head !== 0 && levels[index] === 0) return [];
    const end = centers[index];
    const headCenter = word.head ? centers[word.head - 1] : end;
    // Longer arcs start closer to the head's center, so nested ones do not cross.
    const start = headCenter + Math.sign(end - headCenter) * (4 + 10 / (levels[index] || 1));
    const top = baseline - (levels[index] || rootLevel) * LEVEL_HEIGHT;
    const isMatched = matches.some((match) =>
      [index + 1, word.head].every((id) => Object.values(match).some((value) => value === id)),
    );
    const arc = drawArc(sentence, index + 1, { start, end, top, baseline });
    arc.classList.toggle("matched", isMatched);
    return [arc];
  });
  arcGroup.replaceChildren(...arcs);

  while (wordGroup.children.length > words.length) wordGroup.lastElementChild?.remove();
  for (const index of words.keys()) {
    const element =
      wordGroup.children[index] ?? wordGroup.appendChild(createWordElement(index + 1));
    setAttributes(element, { transform: `translate(${centers[index]} ${baseline})` });
    drawWord(element, sentence, index + 1, widths[index], nodeNames[index]);
  }

  const tokens = multiwordTokens.flatMap(({ first, last, form }) => {
    const [start, end, y] = [centers[first - 1], centers[last - 1], baseline + WORD_HEIGHT];
    return [
      createSvgElement("path", { d: `M${start} ${y}v4H${end}v-4` }),
      createSvgElement("text", { x: (start + end) / 2, y: y + 17 }, form),
    ];
  });
  tokenGroup.replaceChildren(...tokens);
  return height;
}

/** @type {(element: Element, attributes: Record<string, string | number>) => void} */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
}

/** @type {(text: string, font: string) => number} */
function measureText(text, font) {
  if (!measuringContext) return 0;
  measuringContext.font = font;
  return Math.ceil(measuringContext.measureText(text).width);
}

/** @type {(matches: Match[], wordId: number) => string} */
function listNodeNames(matches, wordId) {
  const names = matches.flatMap((match) =>
    Object.keys(match).filter((name) => match[name] === wordId),
  );
  return [...new Set(names)].join(",");
}

/**
 * Places the words, far enough apart for the label of an arc between neighbours.
 * @param {Sentence} sentence
 * @param {string[]} nodeNames
 */
function computeColumns(sentence, nodeNames) {
  const { words } = sentence;
  const widths = words.map(({ form, upos }, index) => {
    const tagWidths = [upos, nodeNames[index]].map((text) => measureText(text, TAG_FONT));
    const textWidth = Math.max(measureText(form, FORM_FONT), ...tagWidths);
    return Math.max(MIN_COLUMN_WIDTH, textWidth + COLUMN_PADDING);
  });
  const centers = [MARGIN + widths[0] / 2];
  for (let index = 1; index < words.length; index++) {
    const [left, right] = [words[index - 1], words[index]];
    const label = right.head === index ? right.deprel : left.head === index + 1 ? left.deprel : "";
    const distance = (widths[index - 1] + widths[index]) / 2;
    centers.push(
      centers[index - 1] + Math.max(distance, measureText(label, TAG_FONT) + LABEL_PADDING),
    );
  }
  const width = Math.ceil(centers[words.length - 1] + widths[words.length - 1] / 2 + MARGIN);
  return {
    centers: isRightToLeft(sentence) ? centers.map((x) => width - x) : centers,
    widths,
    width,
  };
}

/**
 * Computes each arc's level, one above the shorter arcs that it overlaps. The root has level 0.
 * @param {Sentence} sentence
 */
function computeArcLevels({ words }) {
  const spans = words.flatMap(({ head }, index) => {
    if (!head || head < 0 || head > words.length || head === index + 1) return [];
    return [{ index, left: Math.min(head, index + 1), length: Math.abs(head - index - 1) }];
  });
  const heights = Array(words.length + 1).fill(0);
  const levels = words.map(() => 0);
  for (const { index, left, length } of spans.sort((a, b) => a.length - b.length)) {
    levels[index] = Math.max(...heights.slice(left, left + length)) + 1;
    heights.fill(levels[index], left, left + length);
  }
  return levels;
}

/**
 * @param {Sentence} sentence
 * @param {number} wordId The dependent.
 * @param {{start: number, end: number, top: number, baseline: number}} geometry
 */
function drawArc(sentence, wordId, { start, end, top, baseline }) {
  const word = sentence.words[wordId - 1];
  const arc = createSvgElement("g", { class: "arc", "data-id": wordId });
  const hasPinnedHead = isPinned(sentence, word, "head");
  arc.classList.toggle("pinned-head", hasPinnedHead);
  arc.classList.toggle("pinned-label", isPinned(sentence, word, "deprel"));
  arc.classList.toggle("doubtful", !hasPinnedHead && (word.confidence ?? 1) < MIN_CONFIDENCE);
  const radius = 5 * Math.sign(end - start);
  const line = word.head
    ? `M${start} ${baseline}V${top + 5}q0 -5 ${radius} -5H${end - radius}q${radius} 0 ${radius} 5`
    : `M${end} ${top}`;
  const labelWidth = measureText(word.deprel, TAG_FONT) + 8;
  const x = (start + end) / 2;
  arc.append(
    createSvgElement("path", { class: "line", d: `${line}V${baseline - 6}` }),
    createSvgElement("path", { class: "tip", d: `M${end} ${baseline}l-3.5 -7h7z` }),
    createSvgElement("rect", {
      x: x - labelWidth / 2,
      y: top - 9,
      width: labelWidth,
      height: 18,
      rx: 5,
    }),
    createSvgElement("text", { x, y: top + 4 }, word.deprel),
  );
  return arc;
}

/** @param {number} wordId */
function createWordElement(wordId) {
  const tabindex = wordId === 1 ? 0 : -1;
  const element = createSvgElement("g", {
    class: "word",
    role: "button",
    tabindex,
    "data-id": wordId,
  });
  element.append(
    createSvgElement("title", {}),
    createSvgElement("rect", { class: "frame", y: 1, height: WORD_HEIGHT - 2, rx: 7 }),
    createSvgElement("rect", { class: "badge", y: 26, height: 16, rx: 5 }),
    createSvgElement("text", { class: "form", y: 20 }),
    createSvgElement("text", { class: "upos", y: 38 }),
    createSvgElement("text", { class: "confidence", y: 55 }),
  );
  return element;
}

/** @type {(element: Element, sentence: Sentence, wordId: number, width: number, nodeNames: string) => void} */
function drawWord(element, sentence, wordId, width, nodeNames) {
  const word = sentence.words[wordId - 1];
  const [title, frame, badge, form, upos, confidence] = element.children;
  const tagWidth = measureText(word.upos, TAG_FONT) + 8;
  setAttributes(frame, { x: 1 - width / 2, width: width - 2 });
  setAttributes(badge, { x: -tagWidth / 2, width: tagWidth });
  setText(title, [word.lemma, word.xpos, word.feats].filter((cell) => cell !== BLANK).join("  "));
  setText(form, word.form);
  setText(upos, word.upos);
  setText(confidence, nodeNames || (sentence.isChecked ? "" : (word.confidence?.toFixed(2) ?? "")));
  const hasPinnedDetail = word.pinned.some((column) => ["lemma", "xpos", "feats"].includes(column));
  element.classList.toggle("pinned-tag", isPinned(sentence, word, "upos"));
  element.classList.toggle("pinned-detail", hasPinnedDetail);
  element.classList.toggle("matched", nodeNames !== "");
  const headForm = word.head ? sentence.words[word.head - 1]?.form : undefined;
  const arc = headForm ? `${word.deprel} of ${headForm}` : word.deprel;
  const pins = word.pinned.length > 0 ? `, pinned: ${word.pinned.join(" ")}` : "";
  element.setAttribute("aria-label", `${word.form}, ${word.upos}, ${arc}${pins}`);
}
