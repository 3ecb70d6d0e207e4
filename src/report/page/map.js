// The blocks that are live at the chosen moment, by address, in lines that wrap as text does.

const SITE_COLOURS = ['blue', 'orange', 'green', 'purple', 'sky', 'vermilion', 'yellow'];

// In pixels. A block shows its size from `sizedWidth`, and its site too from `namedWidth`.
const MAP = { lineHeight: 22, lineGap: 4, widestGap: 14, narrowestBlock: 3, sizedWidth: 68,
  namedWidth: 130 };

// A smaller gap is only alignment.
const LEAST_GAP_BYTES = 512;

const addressMap = { blocks: [], boxes: [], pointed: -1, sites: new Map(), colours: new Map() };

// A site keeps its colour at every moment: those that lead at the peak, then over the whole run.
function colourSites() {
  const weights = new Map();
  for (const block of view.device?.blocks ?? []) {
    const weight = weights.get(block.site) ?? { atPeak: 0, overall: 0 };
    weight.atPeak += isLive(block, view.device.peakTime) ? block.bytes : 0;
    weight.overall += block.bytes * (block.died - block.born);
    weights.set(block.site, weight);
  }
  addressMap.sites = new Map(view.detail?.sites.map((site) => [site.id, site]));
  const leaders = [...weights].filter(([site]) => addressMap.sites.has(site))
    .sort(([, a], [, b]) => b.atPeak - a.atPeak || b.overall - a.overall)
    .slice(0, SITE_COLOURS.length);
  addressMap.colours = new Map(leaders.map(([site], i) => [site, SITE_COLOURS[i]]));
}

function siteColour(site) {
  return addressMap.colours.get(site) ?? 'mist';
}

function isLive(block, time) {
  return block.born <= time && time < block.died;
}

// The nearest moment whose blocks the page has.
function keptMoment(device, time) {
  const { step } = device.map;
  if (step === 0)
    return time;
  const last = Math.floor(view.process.duration / step);
  const nearest = step * Math.min(Math.round(time / step), last);
  return Math.abs(device.peakTime - time) <= Math.abs(nearest - time) ? device.peakTime : nearest;
}

// Each block's width, and that of the gap before it, such that all add up to `length`.
function measureBlocks(blocks, length) {
  const scale = length / Math.max(1, sum(blocks.map((block) => block.bytes)));
  const narrowest = Math.min(MAP.narrowestBlock, length / 4 / blocks.length);
  const widestGap = Math.min(MAP.widestGap, length / 4 / blocks.length);
  const sizes = blocks.map((block, i) => {
    const before = blocks[i - 1];
    const gap = before ? block.address - before.address - before.bytes : 0;
    const hasGap = gap >= LEAST_GAP_BYTES && before.count === 1;
    return {
      gap: hasGap ? Math.min(gap * scale, widestGap) : 0,
      width: Math.max(block.bytes * scale, narrowest),
    };
  });
  const shrink = length / sum(sizes.map(({ gap, width }) => gap + width));
  return sizes.map(({ gap, width }) => ({ gap: gap * shrink, width: width * shrink }));
}

// A block that passes the end of a line has a box on each line, and a label on one.
function layOutBlocks(blocks, lineWidth, lineCount) {
  const boxes = [];
  let at = 0;
  measureBlocks(blocks, lineWidth * lineCount).forEach(({ gap, width }, index) => {
    const start = at + gap;
    at = start + width;
    const own = [];
    for (let line = Math.floor(start / lineWidth); line * lineWidth < at - 0.01; line++) {
      const x = Math.max(start - line * lineWidth, 0);
      const y = line * (MAP.lineHeight + MAP.lineGap);
      own.push({ index, x, y, width: Math.min(at - line * lineWidth, lineWidth) - x });
    }
    const widest = Math.max(...own.map((box) => box.width));
    const labelled = own.find((box) => box.width >= Math.min(widest, MAP.namedWidth));
    boxes.push(...own.map((box) => ({ ...box, hasLabel: box === labelled })));
  });
  return boxes;
}

function drawMap() {
  const { blocks, pointed } = addressMap;
  const canvas = byId('map');
  // The height suits the peak, so that the page stays still while the moment moves.
  const crowd = view.device.blocks.filter((block) => isLive(block, view.device.peakTime)).length;
  const lineCount = clamp(Math.ceil(crowd * 24 / Math.max(canvas.clientWidth, 1)), 2, 6);
  const pen = beginChart(canvas, lineCount * (MAP.lineHeight + MAP.lineGap) - MAP.lineGap);
  for (let line = 0; line < lineCount; line++)
    pen.box('wash', 0, line * (MAP.lineHeight + MAP.lineGap), pen.width, MAP.lineHeight);
  addressMap.boxes = pen.width > 0 ? layOutBlocks(blocks, pen.width, lineCount) : [];
  for (const { index, x, y, width, hasLabel } of addressMap.boxes) {
    const block = blocks[index];
    const left = Math.round(x);
    const drawn = Math.round(x + width) - left - (width >= 2.5 && block.count === 1 ? 1 : 0);
    pen.box(siteColour(block.site), left, y, drawn, MAP.lineHeight);
    const name = bareName(addressMap.sites.get(block.site)?.function ?? '');
    const text = present([formatBytes(block.bytes), width >= MAP.namedWidth && name]).join('  ');
    if (hasLabel && width >= MAP.sizedWidth)
      pen.label(text, siteColour(block.site), x, y + MAP.lineHeight / 2, width);
  }
  for (const { x, y, width } of addressMap.boxes.filter((box) => box.index === pointed))
    pen.outline('ink', x, y + 1, width, MAP.lineHeight - 2);
}

function describeBlock(block) {
  if (!block)
    return 'Point at a block, or use the arrow keys. Gaps are shortened, and tiny blocks widened.';
  const site = addressMap.sites.get(block.site);
  const address = make('span.code', `0x${block.address.toString(16)}`);
  const isFreed = block.died <= view.process.duration;
  return [
    formatBytes(block.bytes),
    block.count > 1 && ` in ${formatCount(block.count)} blocks`,
    block.address ? [' at ', address] : ' with no address',
    block.count > 1 ? ', the largest from ' : ', from ',
    site ? placeElements(site) : 'a site that is not listed',
    !view.device.map.isMerged && [`, live from ${formatInstant(block.born)} to `,
      isFreed ? formatInstant(block.died) : 'the end'],
  ];
}

function showMapLegend(blocks) {
  const bytesOf = (colour) => sum(blocks.filter((block) => siteColour(block.site) === colour)
    .map((block) => block.bytes));
  const entry = (colour, name) => bytesOf(colour) > 0 && make('li', swatch(colour),
    make('span.code', name),
    !view.device.map.isMerged && make('span.muted', formatBytes(bytesOf(colour))));
  const entries = [...addressMap.colours].map(([id, colour]) => {
    const site = addressMap.sites.get(id);
    return entry(colour, bareName(site.function) + (site.line ? `:${site.line}` : ''));
  });
  fill('map-legend', entries, entry('mist', 'other sites'));
}

function showMap() {
  const { device } = view;
  const time = keptMoment(device, view.moment);
  const blocks = device.blocks.filter((block) => isLive(block, time));
  Object.assign(addressMap, { blocks, pointed: -1 });
  const count = sum(blocks.map((block) => block.count));
  fill('map-title', 'Address map at ', time === device.peakTime ? 'the peak' : formatInstant(time));
  fill('map-summary',
    count === 0 ? 'No block is live.' :
      `${formatBytes(sum(blocks.map((block) => block.bytes)))} in ${counted(count, 'block')}.`,
    blocks.length < count && ' Neighbours are merged.',
    time !== view.moment && ' This is the nearest moment that the page keeps.');
  showMapLegend(blocks);
  fill('map-readout', count > 0 && describeBlock(null));
  drawMap();
}

function pointAtBlock(index) {
  if (index === addressMap.pointed)
    return;
  addressMap.pointed = index;
  fill('map-readout', describeBlock(addressMap.blocks[index]));
  drawMap();
}

function listenToMap() {
  const canvas = byId('map');
  const follow = ({ offsetX, offsetY }) => pointAtBlock(addressMap.boxes.find(
    ({ x, y, width }) => offsetX >= x && offsetX < x + width && offsetY >= y &&
      offsetY < y + MAP.lineHeight + MAP.lineGap)?.index ?? -1);
  canvas.addEventListener('pointermove', follow);
  canvas.addEventListener('pointerdown', follow);
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -20, ArrowDown: 20, Home: -Infinity,
    End: Infinity };
  onKeys(canvas, steps,
    (step) => pointAtBlock(clamp(addressMap.pointed + step, 0, addressMap.blocks.length - 1)));
}
