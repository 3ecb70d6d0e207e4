// The caveats, what the page merged or left out to stay small, and the glossary.

const PAGE_TERMS = [
  { label: 'Peak', meaning: 'The instant at which the process held most on a device.' },
  { label: 'Timeline', meaning: 'Each step is the highest balance of a short stretch of time.' },
  { label: 'Block', meaning: 'One allocation, from its call to its last free.' },
  { label: 'Call site', meaning: 'The allocations from one place, of one kind, with one tag.' },
  { label: 'Stall', meaning: 'A slow wait of the host’s for the GPU that is not ordinary.' },
  { label: 'Ordinary wait', meaning: 'One that is not counted as lost time, such as a wait for a ' +
    'kernel’s own run or for its stream’s steady work.' },
  { label: 'Blocker', meaning: 'The work or the process that kept the awaited kernel waiting.' },
];

// Says so if the page keeps only some of a count.
function someOf(kept, count, ending) {
  return kept < count && `${formatCount(kept)} of ${formatCount(count)} ${ending}`;
}

function reportOmissions() {
  const { processCount, processes, caveatCount, caveats } = report;
  return [
    someOf(processes.length, processCount, 'processes have a row.'),
    packed.details.length < processes.length &&
      `${counted(packed.details.length, 'process has', 'processes have')} charts and lists; the ` +
      'others have their totals.',
    someOf(caveats.length, caveatCount, 'caveats are shown.'),
    packed.hasCutTexts && 'Long names are cut where “…” stands.',
    packed.hasDroppedTexts && 'There were too many names to keep them all.',
  ];
}

function deviceOmissions({ device, stretch, map }) {
  return [
    stretch > 1 && `GPU ${device}’s timeline keeps the highest and the last balance of every ` +
      `${formatTime(stretch)}.`,
    map.step > 0 && `GPU ${device} had ${counted(map.blockCount, 'block')}, so its address map ` +
      `is kept for the peak and for a moment every ${formatTime(map.step)}` +
      (map.isMerged ? ', with neighbours merged under the site of the largest.' : '.'),
  ];
}

function laneOmissions({ lanes, stalls }) {
  const pieces = lanes.flatMap((lane) => lane.pieces);
  const count = sum(pieces.map((piece) => piece.count));
  const whole = stalls.filter((stall) => stall.isWhole).length;
  return [
    pieces.length < count && `The lanes draw ${formatCount(count)} calls and pieces of work as ` +
      `${formatCount(pieces.length)}; merged ones are paler.` + (stalls.length === 0 ? '' :
      ` Nothing is merged around ${whole} of the ${counted(stalls.length, 'listed wait')}.`),
    lanes.filter((lane) => lane.isRest).map((lane) => (lane.isStream ?
      `The last lane holds ${counted(lane.number, 'stream')}.` : 'Further threads share a lane.')),
  ];
}

function processOmissions() {
  const { process, detail } = view;
  return detail && [
    someOf(detail.sites.length, process.siteCount,
      'call sites are listed, and the last row sums the rest.'),
    someOf(detail.stalls.length, process.stallCount,
      'slow waits are listed. All count in the totals.'),
    view.device && deviceOmissions(view.device),
    laneOmissions(detail),
  ];
}

function showNotes(id, notes, none) {
  fill(id, (notes.length > 0 ? notes : [none]).map((note) => make('li', note)));
}

function showOmissions() {
  showNotes('omissions', present([reportOmissions(), processOmissions()]), 'Nothing.');
}

function termElements(title, terms) {
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  return [make('h3', title),
    make('dl', terms.map((term) => [make('dt', capital(term.label)), make('dd', term.meaning)]))];
}

function showCaveatsAndGlossary() {
  showNotes('caveats', report.caveats.map((caveat) => caveat.text), 'Nothing that is known.');
  fill('terms',
    make('div', termElements('Rows of memory', report.rowTerms),
      termElements('On this page', PAGE_TERMS)),
    make('div', termElements('Causes of lost time', report.causeTerms)),
    make('div', termElements('Kinds of memory', report.memoryTerms)));
}
