// Numbers and names as the page says them.

function formatCount(count) {
  return count.toLocaleString('en-US');
}

function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

// As the command prints sizes.
function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  let size = Math.abs(bytes);
  let power = 0;
  for (; size >= 1024 && power + 1 < units.length; power++)
    size /= 1024;
  return `${bytes < 0 ? '−' : ''}${Number(size.toFixed(1))}\u00a0${units[power]}`;
}

function timeUnit(nanoseconds) {
  const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];
  return units.find(([size]) => nanoseconds >= size) ?? [1, 'ns'];
}

function formatTime(nanoseconds) {
  const [size, unit] = timeUnit(nanoseconds);
  const number = nanoseconds / size;
  const isWhole = number >= 100 || size === 1;
  return `${isWhole ? formatCount(Math.round(number)) : number.toPrecision(3)}\u00a0${unit}`;
}

// An instant, with enough digits to tell it from one that is `step` away.
function formatInstant(time, step = view.process.duration / 1000) {
  const [size, unit] = timeUnit(view.process.duration);
  const digits = clamp(Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9), 0, 9);
  return `${(time / size).toFixed(digits)}\u00a0${unit}`;
}

function formatShare(part, whole) {
  if (part === 0 || whole <= 0)
    return '';
  const percent = Math.round(100 * part / whole);
  return percent === 0 ? '<1%' : `${percent}%`.replace('-', '−');
}

// Keeps each number in one of the report's sentences on the same line as its unit.
function tieUnits(sentence) {
  return sentence.replace(/(\d) (?=([KMGT]iB|B|[mµn]?s)\b)/g, '$1\u00a0');
}

function fileName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

// Without its namespaces, which would fill a short label.
function bareName(name) {
  const template = name.indexOf('<');
  const scope = name.lastIndexOf('::', template < 0 ? name.length : template);
  return scope < 0 ? name : name.slice(scope + 2);
}

// "file.cu:12", or the module where there is no line.
function sourceOf(place, shorten = fileName) {
  if (place.file)
    return `${shorten(place.file)}:${place.line}`;
  return place.function.startsWith(place.module) ? '' : place.module;
}

function processName(process) {
  return process.hasRank ? `Rank ${process.rank}` : `Process ${process.pid}`;
}
