"use strict";
// Offsets are code points, as in Python. A place is [start, end], or null for none.
// A decision is {place, time}. One without `place` was reset, and is kept so that an older one does not return.

const PAGE_SIZE = 10;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]\p{M}*|\p{N}+|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\u00ad])+|\S\p{M}*/gu;
const $ = (selector, within = document) => within.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const spans = new Map(data.spans.map(span => [span.key, span]));
const decisions = new Map();
const undoable = [];
let listed = [], current = 0, isUnstored = false, savedAt = 0;

const count = number => number.toLocaleString("en");
const length = text => [...text].length;
const cut = (text, start, end) => [...text].slice(start, end).join("");
const paragraph = span => data.paragraphs[span.paragraphs[1]];
const same = (first, second) => String(first) === String(second);
const decided = span => decisions.get(span.key)?.place;
const isReviewed = span => decided(span) !== undefined;
const marked = span => decided(span) ?? span.found;
const cardOf = index => $("#list").children[index % PAGE_SIZE];
const say = text => { $("#message").textContent = text; };
const placesOf = (pattern, text) => [...text.matchAll(pattern)].map(found => {
  const start = length(text.slice(0, found.index));
  return [start, start + length(found[0])];
});

const FILTERS = {
  all: () => true,
  open: span => !isReviewed(span),
  reviewed: isReviewed,
  missing: span => !span.found,
  unsure: span => span.found && span.confidence < data.minConfidence,
  kept: span => span.confidence >= data.minConfidence,
};

// Storage. Each decision is an item of its own, so two tabs do not overwrite each other's work.

const PREFIX = "czest:";

function store(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    isUnstored = true;
    $("#warning").hidden = false;
  }
}

function stored(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

function merge(key, decision) {
  const isLater = decision && decision.time > (decisions.get(key)?.time ?? -1);
  if (isLater) decisions.set(key, decision);
  return isLater;
}

function record(span, place) {
  // Later than the decision that it replaces, even if that came from a clock that is ahead.
  const time = Math.max(Date.now(), savedAt + 1, (decisions.get(span.key)?.time ?? 0) + 1);
  decisions.set(span.key, { place, time });
  store(span.key, { place, time });
}

function decide(place) {
  const span = listed[current];
  if (place === undefined ? !isReviewed(span) : same(place, decided(span))) return;
  undoable.push([span, decided(span)]);
  record(span, place);
  say("");
  refresh();
}

function undo() {
  if (!undoable.length) return;
  const [span, place] = undoable.pop();
  record(span, place);
  if (!listed.includes(span)) list("all");
  go(listed.indexOf(span));
}

// The corrections file

function fromEntry({ text, answer_start: start, time = 0 }) {
  return { place: text === null ? null : [start, start + length(text)], time };
}

function fits({ key, text, answer_start: start, time = 0 }) {
  if (!spans.has(key) || !Number.isInteger(time)) return false;
  if (text === null) return true;
  const isPlace = Number.isInteger(start) && start >= 0 && text.trim();
  return isPlace && cut(paragraph(spans.get(key)), start, start + length(text)) === text;
}

function save() {
  const lines = data.spans.filter(isReviewed).map(span => {
    const { place, time } = decisions.get(span.key);
    const text = place && cut(paragraph(span), ...place);
    return JSON.stringify({ key: span.key, id: span.id, text, answer_start: place?.[0], time });
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`{"format": 1, "spans": [\n${lines.join(",\n")}\n]}\n`]));
  link.download = `${decodeURIComponent(location.pathname.split("/").pop()).replace(/\.html?$/i, "")}.corrections.json`;
  link.click();
  savedAt = [...decisions.values()].reduce((latest, { time }) => Math.max(latest, time), Date.now());
  store(`saved:${data.id}`, savedAt);
  say(`Apply the downloaded file with: czest locate … --corrections ${link.download}`);
  refresh();
}

async function load(file) {
  let entries, strangers;
  try {
    const saved = JSON.parse(await file.text());
    entries = saved.format === 1 ? saved.spans : null;
    strangers = entries.filter(entry => !fits(entry));
  } catch {
    return say(`${file.name} is not a file that this page saved. Nothing was loaded.`);
  }
  if (strangers.length) return say(`${file.name} was made for other text (question ${strangers[0].id}). Nothing was loaded.`);
  const taken = entries.filter(entry => merge(entry.key, fromEntry(entry)));
  for (const { key } of taken) store(key, decisions.get(key));
  const rest = taken.length < entries.length ? " The others are here already, or were changed later." : "";
  say(`Loaded ${count(taken.length)} of ${count(entries.length)} from ${file.name}.${rest}`);
  if (taken.length) store(`saved:${data.id}`, savedAt = 0);
  list($("#filter").value);
  go(listed.findIndex(FILTERS.open));
}

// Drawing. Users' text only ever becomes text nodes.

function highlight(element, text, place, [first, last] = [0, undefined]) {
  if (!place) return element.replaceChildren(text);
  const mark = document.createElement("mark");
  mark.textContent = cut(text, ...place);
  element.replaceChildren(cut(text, first, place[0]), mark, cut(text, place[1], last));
}

function stateOf(span) {
  const place = decided(span);
  if (place !== undefined) return !place ? "Dropped" : same(place, span.found) ? "Accepted" : "Re-marked";
  return !span.found ? "No span: left out" : FILTERS.unsure(span) ? "Unsure: left out" : "Not reviewed";
}

function newCard(span, index) {
  const card = $("#card").content.firstElementChild.cloneNode(true);
  const english = data.paragraphs[span.paragraphs[0]];
  card.dataset.index = index;
  $(".rank", card).textContent = `#${count(index + 1)}${span.found ? ` · confidence ${span.confidence.toFixed(2)}` : ""}`;
  $(".facts", card).textContent = [span.title, span.id].filter(Boolean).join(" · ");
  card.querySelectorAll("section").forEach((section, side) => {
    $("h2", section).textContent = span.questions[side];
    for (const text of section.querySelectorAll("[dir], bdi")) text.lang = data.langs[side];
  });
  highlight($(".sentence", card), english, span.english, span.sentence);
  highlight($(".whole", card), english, span.english);
  $(".hint", card).hidden = !span.alone;
  $("bdi", card).textContent = span.alone;
  return card;
}

function refresh() {
  for (const card of $("#list").children) {
    const span = listed[card.dataset.index], place = String(marked(span));
    card.classList.toggle("current", span === listed[current]);
    card.dataset.state = $(".state", card).textContent = stateOf(span);
    $("[data-action=accept]", card).disabled = !marked(span);
    $("[data-action=reset]", card).disabled = !isReviewed(span);
    // Drawing a paragraph again would end a selection in it.
    if (card.dataset.place !== place) highlight($(".paragraph", card), paragraph(span), marked(span));
    card.dataset.place = place;
  }
  let done = 0, unsaved = 0;
  for (const { place, time, isFromFile } of decisions.values()) {
    done += place !== undefined;
    unsaved += time > savedAt && !isFromFile;
  }
  $("#done").textContent = `${count(done)} of ${count(spans.size)} reviewed`;
  $("#unsaved").textContent = unsaved ? `· ${count(unsaved)} not saved to a file` : "";
  $("progress").value = done / (spans.size || 1);
  $("#undo").disabled = !undoable.length;
  window.onbeforeunload = isUnstored && unsaved ? event => event.preventDefault() : null;
}

function list(filter) {
  $("#filter").value = filter;
  listed = data.spans.filter(FILTERS[filter]);
  $("#list").replaceChildren();
}

function select(index) {
  current = Math.max(0, Math.min(index, listed.length - 1));
  const page = Math.floor(current / PAGE_SIZE), pages = Math.ceil(listed.length / PAGE_SIZE) || 1, first = page * PAGE_SIZE;
  if (cardOf(0)?.dataset.index !== String(first)) {
    $("#list").replaceChildren(...listed.slice(first, first + PAGE_SIZE).map((span, n) => newCard(span, first + n)));
  }
  Object.assign($("#page"), { value: page + 1, max: pages });
  $("#pages").textContent = `of ${count(pages)}`;
  $("#previous").disabled = page === 0;
  $("#next").disabled = page === pages - 1;
  $("#empty").hidden = listed.length > 0;
  store(`view:${data.id}`, { filter: $("#filter").value, key: listed[current]?.key });
  refresh();
}

function go(index) {
  select(index);
  cardOf(current)?.focus({ preventScroll: true });
  cardOf(current)?.scrollIntoView({ block: "nearest" });
}

const turn = pages => go((Math.floor(current / PAGE_SIZE) + pages) * PAGE_SIZE);

// Marking

function selectedPlace(card) {
  const selection = getSelection(), element = $(".paragraph", card);
  if (selection.isCollapsed || !element.contains(selection.anchorNode)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const text = element.textContent, whole = new Range();
  whole.selectNodeContents(element);
  const [start, end] = [[startContainer, startOffset], [endContainer, endOffset]].map(point => {
    const side = whole.comparePoint(...point), before = whole.cloneRange();
    if (side) return side < 0 ? 0 : text.length;
    before.setEnd(...point);
    return before.toString().length;
  });
  const words = text.slice(start, end).trim(), first = length(text.slice(0, text.indexOf(words, start)));
  return words ? [first, first + length(words)] : null;
}

function markSelection() {
  const place = selectedPlace(cardOf(current));
  if (!place) return;
  getSelection().removeAllRanges();
  decide(place);
}

// Moves the start (edge 0) or the end (edge 1) by a word. A span of one word is carried along.
function nudge(edge, step) {
  const span = listed[current], words = placesOf(WORD, paragraph(span)), place = marked(span);
  if (!place) return decide(words[0]);
  const word = step > 0 ? words.find(each => each[edge] > place[edge]) : words.findLast(each => each[edge] < place[edge]);
  if (!word) return;
  const moved = place.with(edge, word[edge]);
  decide(moved[0] < moved[1] ? moved : word);
}

function markTyped(typed) {
  if (!typed.trim()) return;
  const span = listed[current], text = paragraph(span);
  const forms = ["NFC", "NFD"].map(form =>
    typed.trim().normalize(form).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+"));
  const find = (before, after) => placesOf(new RegExp(`${before}(?:${forms.join("|")})${after}`, "giu"), text);
  const wholeWords = find("(?<![\\p{L}\\p{M}\\p{N}])", "(?![\\p{L}\\p{M}\\p{N}])");
  const places = wholeWords.length ? wholeWords : find("", "(?!\\p{M})");
  if (!places.length) return say(`“${typed.trim()}” is not in the paragraph.`);
  // The occurrence after the marked one, or else the nearest to it.
  const now = marked(span) ?? [0], at = places.findIndex(place => same(place, now));
  const distance = place => Math.abs(place[0] - now[0]);
  decide(at < 0 ? places.toSorted((a, b) => distance(a) - distance(b))[0] : places[(at + 1) % places.length]);
}

function settle(place) {
  decide(place);
  go(current + 1);
}

const ACTIONS = {
  accept: () => marked(listed[current]) ? settle(marked(listed[current])) : say("Mark a span first, or drop the answer."),
  drop: () => settle(null),
  reset: () => { decide(undefined); go(current); },
  mark: markSelection,
};

// Events

const KEYS = {
  a: ACTIONS.accept,
  d: ACTIONS.drop,
  r: ACTIONS.reset,
  j: () => go(current + 1),
  k: () => go(current - 1),
  m: () => $("input", cardOf(current)).select(),
  z: undo,
  s: save,
  arrowleft: event => nudge(event.shiftKey ? 0 : 1, -1),
  arrowright: event => nudge(event.shiftKey ? 0 : 1, 1),
};

document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("article input")) {
    if (key === "enter") markTyped(event.target.value);
    if (key === "escape") go(current);
  } else if (Object.hasOwn(KEYS, key) && !event.target.matches(key.length > 1 ? "input, select" : "input")) {
    event.preventDefault();
    if (key === "s" || key === "z") return KEYS[key]();
    if (!listed.length) return;
    // Neither a held key nor one pressed after scrolling away may decide on a span unseen.
    const { top, bottom } = cardOf(current).getBoundingClientRect();
    const isUnseen = top > innerHeight || bottom < $("#bar").offsetHeight || (event.repeat && "ad".includes(key));
    go(current);
    if (!isUnseen || "jkm".includes(key)) KEYS[key](event);
  }
});

for (const type of ["focusin", "click"]) {
  $("#list").addEventListener(type, ({ target, detail }) => {
    const card = target.closest("article");
    if (card) select(Number(card.dataset.index));
    // A double click's second half would land on the next span's button.
    if (type === "click" && detail < 2) ACTIONS[target.dataset.action]?.();
  });
}
// A mouse marks on release. A finger has handles to adjust first, and then the button.
document.addEventListener("pointerup", ({ pointerType, button }) => {
  if (pointerType === "mouse" && button === 0 && listed.length) markSelection();
});
$("#list").addEventListener("mousedown", event => event.target.dataset.action === "mark" && event.preventDefault());
let isTouch = false;
document.addEventListener("pointerdown", event => { isTouch = event.pointerType !== "mouse"; });
document.addEventListener("selectionchange", () => {
  for (const card of $("#list").children) $("[data-action=mark]", card).hidden = !(isTouch && selectedPlace(card));
});

$("#previous").onclick = () => turn(-1);
$("#next").onclick = () => turn(1);
$("#page").onchange = ({ target }) => go((Math.trunc(target.value) - 1) * PAGE_SIZE);
$("#filter").onchange = ({ target }) => { list(target.value); select(0); };
$("#undo").onclick = undo;
$("#save").onclick = save;
$("#load").onclick = () => $("#file").click();
$("#file").onchange = async ({ target }) => {
  if (target.files.length) await load(target.files[0]);
  target.value = "";
};
window.addEventListener("storage", ({ key }) => {
  const name = key?.slice(PREFIX.length);
  if (spans.has(name)) merge(name, stored(name));
  else if (name === `saved:${data.id}`) savedAt = stored(name);
  else return;
  refresh();
});

for (const entry of data.corrections) merge(entry.key, { ...fromEntry(entry), isFromFile: true });
for (const key of spans.keys()) merge(key, stored(key));
savedAt = stored(`saved:${data.id}`) ?? 0;
const view = stored(`view:${data.id}`);
history.scrollRestoration = "manual";
list(view?.filter ?? "all");
(view ? go : select)(listed.findIndex(span => span.key === view?.key));
