// The blocks that are live at the chosen moment, by address, in lines that wrap as text does.

// In pixels. A block shows its size from `sizedWidth`, and its site too from `namedWidth`.
const MAP = { lineHeight: 22, lineGap: 4, widestGap: 14, narrowestBlock: 3, sizedWidth: 68,
  namedWidth: 130 };
const LINE_PITCH = MAP.lineHeight + MAP.lineGap;

// A smaller gap is only alignment.
const LEAST_GAP_BYTES = 512;

const addressMap = { blocks: [], boxes: [], pointed: -1 };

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
  const scale = length / Math.max(1, bytesOf(blocks));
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
      const y = line * LINE_PITCH;
      own.push({ index, x, y, width: Math.min(at - line * lineWidth, lineWidth) - x });
    }
    const widest = Math.max(...own.map((box) => box.width));
    const labelled = own.find((box) => box.width >= Math.min(widest, MAP.namedWidth));
    boxes.push(...own.map((box) => ({ ...box, hasLabel: box === labelled })));
  });
  return boxes;
}

function drawBlock(pen, block, { x, y, width, hasLabel }) {
  const colour = siteColour(block.site);
  const left = Math.round(x);
  const seam = width >= 2.5 && block.count === 1 ? 1 : 0;
  pen.box(colour, left, y, Math.round(x + width) - left - seam, MAP.lineHeight);
  if (!hasLabel || width < MAP.sizedWidth)
    return;
  const name = bareName(view.detail.sitesById.get(block.site)?.function ?? '');
  const text = present([formatBytes(block.bytes), width >= MAP.namedWidth && name]).join('  ');
  pen.label(text, colour, x, y + MAP.lineHeight / 2, width);
}

function drawMap() {
  const { blocks, pointed } = addressMap;
  const canvas = byId('map');
  // The height suits the peak, so that the page stays still while the moment moves.
  const crowd = liveBlocks(view.device, view.device.peakTime).length;
  const lineCount = clamp(Math.ceil(crowd * 24 / Math.max(canvas.clientWidth, 1)), 2, 6);
  const pen = beginChart(canvas, lineCount * LINE_PITCH - MAP.lineGap);
  for (let line = 0; line < lineCount; line++)
    pen.box('wash', 0, line * LINE_PITCH, pen.width, MAP.lineHeight);
  addressMap.boxes = pen.width > 0 ? layOutBlocks(blocks, pen.width, lineCount) : [];
  for (const box of addressMap.boxes)
    drawBlock(pen, blocks[box.index], box);
  for (const { x, y, width } of addressMap.boxes.filter((box) => box.index === pointed))
    pen.outline('ink', x, y + 1, width, MAP.lineHeight - 2);
}

function describeBlock(block) {
  if (!block)
    return 'Point at a block, or use the arrow keys. Gaps are shortened, and tiny blocks widened.';
  const site = view.detail.sitesById.get(block.site);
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
  const entry = (colour, name) => {
    const bytes = bytesOf(blocks.filter((block) => siteColour(block.site) === colour));
    return bytes > 0 && make('li', swatch(colour), make('span.code', name),
      !view.device.map.isMerged && make('span.muted', formatBytes(bytes)));
  };
  const entries = [...siteColours].map(([id, colour]) => {
    const site = view.detail.sitesById.get(id);
    return entry(colour, bareName(site.function) + (site.line ? `:${site.line}` : ''));
  });
  fill('map-legend', entries, entry('mist', 'other sites'));
}

function showMap() {
  const { device } = view;
  const time = keptMoment(device, view.moment);
  const blocks = liveBlocks(device, time);
  Object.assign(addressMap, { blocks, pointed: -1 });
  const count = sum(blocks.map((block) => block.count));
  fill('map-title', 'Address map at ', time === device.peakTime ? 'the peak' : formatInstant(time));
  fill('map-summary',
    count === 0 ? 'No block is live.' :
      `${formatBytes(bytesOf(blocks))} in ${counted(count, 'block')}.`,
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
      offsetY < y + LINE_PITCH)?.index ?? -1);
  canvas.addEventListener('pointermove', follow);
  canvas.addEventListener('pointerdown', follow);
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -20, ArrowDown: 20, Home: -Infinity,
    End: Infinity };
  onKeys(canvas, steps,
    (step) => pointAtBlock(clamp(addressMap.pointed + step, 0, addressMap.blocks.length - 1)));
}
