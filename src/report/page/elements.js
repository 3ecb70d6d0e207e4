// Builds the page's elements. A string only ever becomes a text node, so a name stays text.

function byId(id) {
  return document.getElementById(id);
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

// `shape` is a tag with any classes, as in "td.number". Children that are not truthy are left out.
function make(shape, ...children) {
  const [tag, ...classes] = shape.split('.');
  const element = document.createElement(tag);
  if (classes.length > 0)
    element.className = classes.join(' ');
  element.append(...present(children));
  return element;
}

function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

function withTitle(element, title) {
  element.title = title;
  return element;
}

function amountOrDash(amount, format) {
  return amount ? format(amount) : make('span.muted', '–');
}

function swatch(colour) {
  const element = make('span.swatch');
  element.style.background = `var(--${colour})`;
  return element;
}

// `parts` are pairs of an amount and a colour.
function bar(parts, whole) {
  return make('div.bar', parts.filter(([amount]) => amount > 0).map(([amount, colour]) => {
    const part = make('span');
    part.style.background = `var(--${colour})`;
    part.style.width = `max(1px, ${100 * amount / whole}%)`;
    return part;
  }));
}

// A fix or a cure, which has its commands in backticks.
function adviceElement(title, advice) {
  const parts = advice.split(/`([^`]+)`/).map(
    (part, i) => (i % 2 ? make('span.code', part) : part));
  return advice && make('p.fix', make('b', title), ' ', parts);
}

function placeElements(place, shorten) {
  const source = withTitle(make('span.code.muted', sourceOf(place, shorten)), place.file);
  return [make('span.code', place.function), ' ', source];
}

function stackElement(frames) {
  if (frames.length === 0)
    return make('p.muted', 'No stack was recorded.');
  return make('ol.stack', frames.map((frame) => make('li', placeElements(frame, (path) => path))));
}
