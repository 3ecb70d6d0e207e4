// Reads the data that html_data.h describes. Times are nanoseconds from the start of a process.

const packed = JSON.parse(document.getElementById('data').textContent);

// A column that ends in '*' is a list, whose length `widths` gives.
function unpack(table, widths = {}) {
  const columns = table.columns.split(' ').map((column) => ({
    name: column.replace(/[$*]/, ''),
    isText: column.startsWith('$'),
    isList: column.endsWith('*'),
  }));
  const records = [];
  for (let at = 0; at < table.cells.length;) {
    const record = {};
    for (const { name, isText, isList } of columns) {
      if (isList)
        record[name] = table.cells.slice(at, at += widths[name]);
      else
        record[name] = isText ? packed.texts[table.cells[at++]] : table.cells[at++];
    }
    records.push(record);
  }
  return records;
}

const report = {
  ...unpack(packed.summary)[0],
  rowTerms: unpack(packed.rowTerms),
  causeTerms: unpack(packed.causeTerms),
  memoryTerms: unpack(packed.memoryTerms),
  findings: unpack(packed.findings),
  caveats: unpack(packed.caveats),
};

const listWidths = {
  rows: report.rowTerms.length,
  lost: report.causeTerms.length,
  parts: report.stallCauses,
};

report.processes = unpack(packed.processes, listWidths).sort((a, b) => a.index - b.index);

const PIECE_KINDS = ['kernel', 'copy', 'fill', 'allocation', 'free', 'copy', 'wait', 'launch'];
const STREAM_KINDS = ['non-blocking', 'blocking', 'legacy default'];

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function clamp(number, least, most) {
  return Math.min(Math.max(number, least), most);
}

function processAt(index) {
  return report.processes.find((process) => process.index === index);
}

function isLive(block, time) {
  return block.born <= time && time < block.died;
}

function liveBlocks(device, time) {
  return device.blocks.filter((block) => isLive(block, time));
}

function bytesOf(blocks) {
  return sum(blocks.map((block) => block.bytes));
}

function readDevices(detail) {
  const [points, blocks, maps] = ['points', 'blocks', 'maps'].map(
    (key) => unpack(detail[key], listWidths));
  return unpack(detail.devices, listWidths).map((device) => {
    const isOwn = (record) => record.device === device.device;
    // The peak comes last, so that it wins over other points of its instant.
    const peak = { time: device.peakTime, rows: device.rows };
    return {
      ...device,
      points: [...points.filter(isOwn), peak].sort((a, b) => a.time - b.time),
      blocks: blocks.filter(isOwn).sort((a, b) => a.address - b.address),
      map: maps.find(isOwn) ?? { blockCount: 0, step: 0, isMerged: false },
    };
  });
}

function readLanes(detail) {
  const lanes = unpack(detail.lanes).map((lane) => ({ ...lane, pieces: [] }));
  for (const piece of unpack(detail.pieces))
    lanes[piece.lane].pieces.push({ ...piece, end: piece.start + piece.length });
  for (const lane of lanes)
    lane.pieces.sort((a, b) => a.start - b.start);
  return lanes.filter((lane) => lane.pieces.length > 0 || !lane.isRest)
    .sort((a, b) => a.isStream - b.isStream || a.isRest - b.isRest || a.number - b.number);
}

// Null for a process of which the page has only the row.
function readDetail(process) {
  const detail = packed.details.find((candidate) => candidate.process === process.index);
  if (!detail)
    return null;
  const windows = unpack(detail.windows);
  const withStack = (record) => ({
    ...record,
    frames: record.stack in detail.stacks ? unpack(detail.stacks[record.stack]) : [],
  });
  const sites = unpack(detail.sites).map(withStack);
  return {
    devices: readDevices(detail),
    lanes: readLanes(detail),
    sites,
    sitesById: new Map(sites.map((site) => [site.id, site])),
    otherSites: unpack(detail.otherSites)[0],
    stalls: unpack(detail.stalls, listWidths).map(
      (stall, i) => ({ ...withStack(stall), ...windows[i] })),
  };
}
