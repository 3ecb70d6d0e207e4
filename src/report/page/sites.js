// The call sites: their colours, and their table, in which each unfolds to its stack.

const SITE_COLOURS = ['blue', 'orange', 'green', 'purple', 'sky', 'vermilion', 'yellow'];

// By id, for the sites that have a colour of their own.
let siteColours = new Map();

// A site keeps its colour at every moment: those that lead at the peak, then over the whole run.
function colourSites() {
  const weights = new Map();
  for (const block of view.device?.blocks ?? []) {
    const weight = weights.get(block.site) ?? { atPeak: 0, overall: 0 };
    weight.atPeak += isLive(block, view.device.peakTime) ? block.bytes : 0;
    weight.overall += block.bytes * (block.died - block.born);
    weights.set(block.site, weight);
  }
  const leaders = [...weights].filter(([site]) => view.detail.sitesById.has(site))
    .sort(([, a], [, b]) => b.atPeak - a.atPeak || b.overall - a.overall)
    .slice(0, SITE_COLOURS.length);
  siteColours = new Map(leaders.map(([site], i) => [site, SITE_COLOURS[i]]));
}

function siteColour(site) {
  return siteColours.get(site) ?? 'mist';
}

function siteTraits(site) {
  return present([
    report.memoryTerms[site.kind].label,
    hasSeveralDevices() && `GPU ${site.device}`,
    site.framework,
    site.tag && `“${site.tag}”`,
  ]).join(', ');
}

function siteColumns() {
  const amounts = [
    amountColumn('At the peak', (site) => site.peakBytes, formatBytes),
    amountColumn('Blocks', (site) => site.peakBlocks, formatCount),
    amountColumn('Allocations', (site) => site.allocations, formatCount),
    amountColumn('Allocated', (site) => site.allocatedBytes, formatBytes),
    view.process.hasExited && amountColumn('Never freed', (site) => site.leakedBytes, formatBytes),
    amountColumn('Time', (site) => site.nanoseconds, formatTime),
  ];
  return [
    { title: 'Place', shape: 'name', key: (site) => site.function, isAscending: true,
      cell: (site) => [swatch(siteColour(site.id)), placeElements(site)] },
    ...present(amounts),
    { title: 'Kind', shape: 'traits', key: siteTraits, isAscending: true, cell: siteTraits },
  ];
}

function showSites() {
  const { detail, process } = view;
  if (!detail?.sites.length) {
    fill('site-list', make('p.empty', process.siteCount > 0 ?
      'None is listed for this process.' : 'No allocation was recorded.'));
    return;
  }
  const columns = siteColumns();
  const list = new List('site-list', columns, detail.sites,
    { choose: (site) => list.toggle(site, stackElement(site.frames)), marker: 'aria-expanded' });
  list.sort(columns[1]);
  const others = process.siteCount - detail.sites.length;
  if (others > 0) {
    const cells = columns.slice(1, -1).map(({ cell }) =>
      make('td.number', cell(detail.otherSites)));
    list.element.append(
      make('tfoot', make('tr', make('td', counted(others, 'other site')), cells, make('td'))));
  }
}
