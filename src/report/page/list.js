// A table that sorts by any column, and whose rows the reader can choose.

// A column has a `title`, a `shape` for its cells, `cell` and `key` of a record, and may have
// `isAscending`. The first cell is the row's button. `marker` is the button's ARIA state.
class List {
  constructor(id, columns, records, { choose, marker = 'aria-pressed' }) {
    Object.assign(this, { columns, records, marker });
    this.rows = new Map(records.map((record) => [record, this.makeRow(record, choose)]));
    this.unfolded = new Map();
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

  // A second choice of a column reverses it. What a row has unfolded stays under it.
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
    const rows = sorted.map((record) => [this.rows.get(record), this.unfolded.get(record)]);
    this.body.replaceChildren(...present(rows));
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

  // Shows `content` under the record's row, or takes away what is there.
  toggle(record, content) {
    const shown = this.unfolded.get(record);
    this.mark(record, !shown);
    if (shown) {
      shown.remove();
      this.unfolded.delete(record);
      return;
    }
    const cell = make('td', content);
    cell.colSpan = this.columns.length;
    this.unfolded.set(record, make('tr.unfolded', cell));
    this.rows.get(record).after(this.unfolded.get(record));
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

function amountColumn(title, key, format) {
  return { title, shape: 'number', key, cell: (record) => amountOrDash(key(record), format) };
}
