// Acts on the reader's choices: a process, and within it a device, a moment and a stall.

const lists = { processes: null, stalls: null };

function chooseMoment(time) {
  view.moment = time;
  showBalance();
  if (hasTimeline()) {
    drawTimeline();
    showMap();
  }
}

// A process without detail stands for its own main device, whose balance its row has.
function chooseDevice(device) {
  view.device = device;
  byId('memory-empty').hidden = Boolean(device);
  byId('memory-card').hidden = !device;
  byId('timeline-part').hidden = !hasTimeline();
  byId('map-part').hidden = !hasTimeline();
  markDeviceButton();
  showDeviceSummary();
  if (view.detail)
    colourSites();
  if (device)
    chooseMoment(device.peakTime);
  showSites();
  showOmissions();
}

function chooseStall(stall) {
  view.stall = stall;
  showStall();
  if (stall) {
    const length = stall.end - stall.start;
    lists.stalls.markOnly(stall);
    showRange(stall.start - length / 4, length * 1.5);
  } else if (hasLanes()) {
    showRange(0, Infinity);
  }
}

// The longest stall of the cause that lost most, which is what the verdict speaks of.
function firstStall() {
  const { lost } = view.process;
  const stalls = view.detail?.stalls.filter((stall) => !stall.isOrdinary) ?? [];
  return stalls.sort((a, b) => lost[b.cause] - lost[a.cause])[0] ?? null;
}

function chooseProcess(process) {
  const detail = readDetail(process);
  Object.assign(view, { process, detail });
  lists.processes?.markOnly(process);
  showFacts();
  byId('no-detail').hidden = Boolean(detail);
  fill('own-command', `millpond report ${process.recording} --html report.html`);

  showDeviceButtons(chooseDevice);
  const devices = detail?.devices ?? (process.hasDevice ? [process] : []);
  chooseDevice(devices.find(({ device }) => device === process.device) ?? devices[0] ?? null);

  showLostTime();
  byId('lanes-part').hidden = !hasLanes();
  if (hasLanes())
    showLanesLegend();
  lists.stalls = showStallList(chooseStall);
  chooseStall(firstStall());
}

function redraw() {
  if (hasTimeline()) {
    drawTimeline();
    drawMap();
  }
  if (hasLanes())
    drawLanes();
}

function setDark(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  fill('theme', isDark ? 'Light' : 'Dark');
  redraw();
}

function start() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setDark(prefersDark.matches);
  prefersDark.addEventListener('change', () => setDark(prefersDark.matches));
  byId('theme').addEventListener('click',
    () => setDark(document.documentElement.dataset.theme !== 'dark'));

  showFindings();
  showCaveatsAndGlossary();
  lists.processes = showProcessList(chooseProcess);
  chooseProcess(processAt(report.mainProcess));
  listenToTimeline(chooseMoment);
  listenToMap();
  listenToLanes(chooseStall);
  // The width changes with the window, and also when a scroll bar comes or goes.
  new ResizeObserver(redraw).observe(document.querySelector('.masthead'));
}

start();
