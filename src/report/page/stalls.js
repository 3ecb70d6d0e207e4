// Time lost by cause, the list of slow waits, and the parts of the chosen one.

// `amounts` are nanoseconds by cause.
function causeTable(amounts, colourOf) {
  const total = sum(amounts);
  const causes = amounts.map((amount, cause) => ({ amount, cause, ...report.causeTerms[cause] }))
    .filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);
  const rows = causes.map(({ amount, cause, label, meaning }) => make('tr',
    withTitle(make('th', label), meaning),
    make('td.gauge', bar([[amount, colourOf(cause)]], total)),
    make('td.number', formatTime(amount))));
  return make('table.causes', make('tbody', rows));
}

function showLostTime() {
  const { process } = view;
  const total = sum(process.lost);
  fill('time-summary', report.processCount > 1 && `${processName(process)}: `,
    total > 0 && `${formatTime(total)} lost, summed over threads, in `,
    `${formatTime(process.duration)} recorded.`);
  fill('lost', total > 0 ? causeTable(process.lost, () => 'vermilion') :
    make('p.empty', 'No time was lost.'));
}

function causeElements(stall) {
  const remarks = present([stall.isEstimate && 'an estimate', stall.isOrdinary && 'ordinary']);
  return [report.causeTerms[stall.cause].label,
    remarks.length > 0 && make('span.muted', ` (${remarks.join(', ')})`)];
}

// Null if there is none to list.
function showStallList(choose) {
  const { stallCount } = view.process;
  const stalls = view.detail?.stalls ?? [];
  fill('stalls-title', 'Slow waits', stallCount > 0 && make('span.muted', ' · ',
    stalls.length < stallCount && `${formatCount(stalls.length)} of `, formatCount(stallCount)));
  if (stalls.length === 0) {
    const none = view.process.hasTracing ? 'No wait was slow.' :
      'No kernels were traced, so no wait was split into its parts.';
    fill('stall-list', make('p.empty', stallCount > 0 ? 'None is listed for this process.' : none));
    return null;
  }
  const columns = [
    { title: 'Main cause', shape: 'name', key: (stall) => stall.cause, isAscending: true,
      cell: causeElements },
    { title: 'At', shape: 'number', key: (stall) => stall.start, isAscending: true,
      cell: (stall) => formatInstant(stall.start) },
    amountColumn('Wait', (stall) => stall.nanoseconds, formatTime),
  ];
  return new List('stall-list', columns, stalls, { choose });
}

function actorElements(title, name, stream, library) {
  const where = [stream && ` on stream ${stream}`, library && [', from ', make('span', library)]];
  return (name || stream) &&
    [make('dt', title), make('dd', make('span.code', name || 'work'), make('span.muted', where))];
}

function showStall() {
  const { stall } = view;
  if (!stall) {
    fill('stall', view.detail?.stalls.length > 0 &&
      make('p.empty', 'Every listed wait is ordinary. Choose one to see its parts.'));
    return;
  }
  fill('stall',
    make('h3', `A wait of ${formatTime(stall.nanoseconds)}: `, causeElements(stall)),
    causeTable(stall.parts, (cause) => (cause === stall.cause ? 'vermilion' : 'slate')),
    make('dl',
      actorElements('Waited for', stall.kernel, stall.kernelStream, stall.kernelLibrary),
      actorElements('Blocked by', stall.blocker, stall.blockerStream, stall.blockerLibrary),
      make('dt', 'Called from'),
      make('dd', placeElements(stall), make('span.muted', ` on thread ${stall.thread}`))),
    adviceElement('Cure', stall.cure),
    !stall.isWhole && make('p.muted', 'So much ran around this wait that its lanes are merged.'),
    stall.frames.length > 0 &&
      make('details', make('summary', 'Call stack'), stackElement(stall.frames)));
}
