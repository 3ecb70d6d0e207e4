// What the reader has chosen, and so what there is to show. Only main.js changes it.

const view = { process: null, detail: null, device: null, moment: 0, stall: null };

function hasTimeline() {
  return Boolean(view.detail && view.device);
}

function hasLanes() {
  return view.detail?.lanes.length > 0;
}

function hasSeveralDevices() {
  return view.detail?.devices.length > 1;
}
