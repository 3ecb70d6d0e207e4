// The rows of a device's memory, at the peak and at the chosen moment.

const ROW_COLOURS = ['blue', 'sky', 'purple', 'green', 'slate', 'orange', 'vermilion'];

function balanceBar(rows, whole) {
  return bar(rows.map((bytes, row) => [bytes, ROW_COLOURS[row]]), whole);
}

function rowsAt(device, time) {
  const point = device.points.filter((candidate) => candidate.time <= time).pop();
  return point?.rows ?? device.rows.map(() => 0);
}

function balanceTable(device) {
  const total = sum(device.rows);
  const chosen = view.moment !== device.peakTime && rowsAt(device, view.moment);
  const amount = (bytes) => make('td.number', amountOrDash(bytes, formatBytes));
  const rows = report.rowTerms.map((term, row) => make('tr',
    withTitle(make('th', swatch(ROW_COLOURS[row]), term.label), term.meaning),
    amount(device.rows[row]),
    chosen ? amount(chosen[row]) : make('td.number.muted', formatShare(device.rows[row], total))));
  const last = chosen ? `At ${formatInstant(view.moment)}` : 'Share';
  return make('table',
    make('thead', make('tr', make('td'), make('th.number', 'Peak'), make('th.number', last))),
    make('tbody', rows,
      make('tr', make('th', 'In use on the GPU'), amount(total),
        chosen ? amount(sum(chosen)) : make('td'))));
}

function showBalance() {
  const { device, process } = view;
  const notes = [
    !device.isMeasured && 'The driver was not read at the peak itself, so the last three rows ' +
      'are from near it.',
    !device.knowsOthers && 'Context and code may include other processes.',
    process.hostBytes && `Host memory peaked at ${formatBytes(process.hostBytes)}.`,
    process.managedBytes &&
      `Managed memory, which is in no row, peaked at ${formatBytes(process.managedBytes)}.`,
  ];
  fill('balance', make('h3', 'Balance at the peak'), balanceBar(device.rows, sum(device.rows)),
    balanceTable(device), make('p', present(notes).join(' ')));
}

function showDeviceButtons(choose) {
  fill('devices', hasSeveralDevices() && view.detail.devices.map((device) => {
    const button = make('button', `GPU ${device.device}`);
    button.addEventListener('click', () => choose(device));
    return button;
  }));
}

function markDeviceButton() {
  for (const [i, button] of [...byId('devices').children].entries())
    button.setAttribute('aria-pressed', view.detail.devices[i] === view.device);
}

function showDeviceSummary() {
  const { device } = view;
  fill('memory-summary', device && [
    report.processCount > 1 && `${processName(view.process)}: `,
    `${formatBytes(sum(device.rows))} in use`,
    device.totalBytes && ` of ${formatBytes(device.totalBytes)}`,
    ` on GPU ${device.device}, for ${formatBytes(device.rows[0])} requested.`,
  ]);
}
