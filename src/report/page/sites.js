// The table of call sites, each of which opens to its stack.

function siteTraits(site) {
  return present([
    report.memoryTerms[site.kind].label,
    view.detail.devices.length > 1 && `GPU ${site.device}`,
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

function toggleStack(list, site) {
  const row = list.rows.get(site);
  list.mark(site, !row.companion);
  if (row.companion) {
    row.companion.remove();
    row.companion = null;
    return;
  }
  const cell = make('td', stackElement(site.frames));
  cell.colSpan = list.columns.length;
  row.companion = make('tr.frames', cell);
  row.after(row.companion);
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
    { choose: (site) => toggleStack(list, site), marker: 'aria-expanded' });
  list.sort(columns[1]);
  const others = process.siteCount - detail.sites.length;
  if (others > 0) {
    const cells = columns.slice(1, -1).map(({ cell }) =>
      make('td.number', cell(detail.otherSites)));
    list.element.append(
      make('tfoot', make('tr', make('td', counted(others, 'other site')), cells, make('td'))));
  }
}
