// The top of the page: the verdict, the findings and the row of each process.

function showFacts() {
  const { process } = view;
  const date = new Date(process.startSeconds * 1000);
  const hasDate = process.startSeconds > 0 && !Number.isNaN(date.getTime());
  const facts = [
    process.deviceName,
    process.host,
    report.processCount > 1 && counted(report.processCount, 'process', 'processes'),
    `${formatTime(process.duration)} recorded`,
    process.hasTracing && counted(process.kernelCount, 'kernel'),
    hasDate && `${date.toISOString().slice(0, 16).replace('T', ' ')} UTC`,
  ];
  const words = process.command.split(' ').map((word) => (word[0] === '/' ? fileName(word) : word));
  fill('command', words[0] && ['$ ', withTitle(make('span', words.join(' ')), process.command)]);
  fill('facts', present(facts).map((fact) => [make('span', fact), ' ']));
  document.title = present([fileName(words[0]), 'Millpond report']).join(' · ');
}

function findingElement(finding) {
  const costs = present([
    finding.nanoseconds && formatTime(finding.nanoseconds),
    finding.bytes && formatBytes(finding.bytes),
  ]);
  const who = report.processCount > 1 && `${processName(processAt(finding.process))} `;
  return make('li.card.finding',
    costs.length > 0 &&
      make('p.cost', costs.join(' and '), finding.isEstimate && make('span', ' an estimate')),
    make('h2', finding.title),
    (who || finding.function) && make('p', make('span.muted', who), placeElements(finding)),
    make('p.text', tieUnits(finding.text)),
    adviceElement('Fix', finding.fix));
}

function showFindings() {
  const none = 'No findings. The caveats say what the recording could not show.';
  fill('verdict', tieUnits(report.verdict));
  fill('findings', report.findings.map(findingElement),
    report.findings.length === 0 && make('li.empty', none));
}

// Null if there is only one process.
function showProcessList(choose) {
  byId('processes').hidden = report.processCount === 1;
  if (report.processCount === 1)
    return null;
  const peak = (process) => sum(process.rows);
  const most = Math.max(...report.processes.map(peak));
  const columns = [
    { title: 'Process', shape: 'word', key: (process) => process.index, isAscending: true,
      cell: processName },
    { title: 'Host', shape: 'word', key: (process) => process.host, isAscending: true,
      cell: (process) => process.host },
    { title: 'GPU', shape: 'number', key: (process) => process.device, isAscending: true,
      cell: (process) => (process.hasDevice ? `${process.device}` : '–') },
    { title: 'Balance at the peak', shape: 'gauge', key: peak,
      cell: (process) => balanceBar(process.rows, most) },
    amountColumn('In use', peak, formatBytes),
    amountColumn('Requested', (process) => process.rows[0], formatBytes),
    amountColumn('Time lost', (process) => sum(process.lost), formatTime),
    amountColumn('Slow waits', (process) => process.stallCount, formatCount),
  ];
  return new List('process-list', columns, report.processes, { choose });
}
