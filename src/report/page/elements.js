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

// A column has a `title`, a `shape` for its cells, `cell` and `key` of a record, and may have
// `isAscending`. The first cell is the row's button. `marker` is the button's ARIA state.
class List {
  constructor(id, columns, records, { choose, marker = 'aria-pressed' }) {
    Object.assign(this, { columns, records, marker });
    this.rows = new Map(records.map((record) => [record, this.makeRow(record, choose)]));
    this.headings = columns.map((column) => this.makeHeading(column));
    this.body = make('tbody', [...this.rows.values()]);
    this.body.addEventListener('keydown', (event) => this.moveFocus(event));
    this.element = make('table', make('thead', make('tr', this.headings)), this.body);
    fill(id, this.element);
    this.setTabStop(this.body.querySelector('button'));
  }

  makeRow(record, choose) {
    const [first, ...rest] = this.columns;
    const button = make('button.plain', first.cell(record));
    button.tabIndex = -1;
    button.setAttribute(this.marker, false);
    const row = make('tr.choice', make(`td.${first.shape}`, button),
      rest.map((column) => make(`td.${column.shape}`, column.cell(record))));
    row.addEventListener('click', () => choose(record));
    return row;
  }

  makeHeading(column) {
    const heading = make(`th.${column.shape}`, make('button.plain', column.title));
    heading.scope = 'col';
    heading.addEventListener('click', () => this.sort(column));
    return heading;
  }

  // A second choice of a column reverses it. A row's `companion` stays under it.
  sort(column) {
    const heading = this.headings[this.columns.indexOf(column)];
    const order = heading.getAttribute('aria-sort');
    const isAscending = order ? order === 'descending' : column.isAscending;
    for (const other of this.headings)
      other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', isAscending ? 'ascending' : 'descending');
    const compare = (a, b) => (typeof a === 'string' ? a.localeCompare(b) : a - b);
    const sorted = [...this.records].sort(
      (a, b) => compare(column.key(a), column.key(b)) * (isAscending ? 1 : -1));
    const rows = sorted.map((record) => this.rows.get(record));
    this.body.replaceChildren(...present(rows.map((row) => [row, row.companion])));
  }

  // A list is one stop for the tab key, however long it is, and the arrows move within it.
  setTabStop(button) {
    if (this.tabStop)
      this.tabStop.tabIndex = -1;
    this.tabStop = button;
    button.tabIndex = 0;
  }

  moveFocus(event) {
    const buttons = [...this.body.querySelectorAll('button')];
    const at = buttons.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (!buttons[to])
      return;
    event.preventDefault();
    this.setTabStop(buttons[to]);
    buttons[to].focus();
  }

  mark(record, isChosen) {
    const row = this.rows.get(record);
    row.classList.toggle('chosen', isChosen);
    row.querySelector('button').setAttribute(this.marker, isChosen);
  }

  // Scrolls the list to the record, but never the page.
  markOnly(chosen) {
    for (const record of this.records)
      this.mark(record, record === chosen);
    const row = this.rows.get(chosen);
    const frame = this.element.parentElement;
    const lowest = row.offsetTop + row.offsetHeight - frame.clientHeight;
    frame.scrollTop = clamp(frame.scrollTop, lowest, row.offsetTop - this.body.offsetTop);
    this.setTabStop(row.querySelector('button'));
  }
}

// A column of amounts, with a dash for none.
function amountColumn(title, key, format) {
  const cell = (record) => (key(record) ? format(key(record)) : make('span.muted', '–'));
  return { title, shape: 'number', key, cell };
}
