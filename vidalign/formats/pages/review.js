const $ = (id) => document.getElementById(id);
const { result, truth, colours, thumbnails, video: source } = JSON.parse($("data").textContent);
const { segments, duration } = result;
const video = $("video");
const inSeconds = result.unit === "seconds";
const nudge = inSeconds ? 1 / (result.fps ?? 5) : 1;
const shades = new Map();
let time = 0;

// Labels only ever enter the page as text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const percent = (value) => `${(100 * value) / duration}%`;
const clock = (value) =>
  inSeconds ? `${Math.floor(value / 60)}:${(Math.floor((value % 60) * 10) / 10).toFixed(1).padStart(4, "0")}` : `${Math.round(value)}`;
const name = (segment) => segment.label || "untitled";

function block(segment, picture) {
  const node = element("button", { className: "segment", title: name(segment) }, element("span", {}, name(segment)));
  if (picture) node.append(element("img", { src: picture, alt: "", draggable: false }));
  const key = segment.label || segment;
  if (!shades.has(key)) shades.set(key, colours[shades.size % colours.length]);
  [node.style.background, node.style.color] = shades.get(key);
  // A click from the keyboard has no position, so it goes to the segment's start.
  node.onclick = (event) => event.detail || seek(segment.start);
  return node;
}

function place(node, segment) {
  node.style.left = percent(segment.start);
  node.style.width = percent(segment.end - segment.start);
}

// A boundary ends one segment, starts one, or does both.
const boundaries = segments.flatMap((segment, i) => {
  const [before, after] = [segments[i - 1], segments[i + 1]];
  const touches = (a, b) => a && b && Math.abs(a.end - b.start) < 1e-6;
  const start = { ends: touches(before, segment) ? before : null, starts: segment, before };
  return touches(segment, after) ? [start] : [start, { ends: segment, starts: null, after }];
});
const timeOf = (boundary) => boundary.starts?.start ?? boundary.ends.end;
const describe = (boundary) =>
  boundary.starts ? `Start of ${name(boundary.starts)}` : `End of ${name(boundary.ends)}`;

function move(boundary, to) {
  const low = boundary.ends ? boundary.ends.start + nudge : (boundary.before?.end ?? 0);
  const high = boundary.starts ? boundary.starts.end - nudge : (boundary.after?.start ?? duration);
  if (low > high) return;
  const value = Math.min(Math.max(+(Math.round(to / nudge) * nudge).toFixed(6), low), high);
  if (boundary.ends) boundary.ends.end = value;
  if (boundary.starts) boundary.starts.start = value;
  boundary.moved = true;
  $("save-pins").disabled = false;
  draw();
  seek(value);
}

function pointedTime(event) {
  const box = $("result").getBoundingClientRect();
  return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1) * duration;
}

function handle(boundary) {
  const node = element("div", { className: "handle", tabIndex: 0, role: "slider" });
  Object.assign(node, { ariaLabel: describe(boundary), ariaValueMin: 0, ariaValueMax: duration });
  node.onpointerdown = (event) => node.setPointerCapture(event.pointerId);
  node.onpointermove = (event) => node.hasPointerCapture(event.pointerId) && move(boundary, pointedTime(event));
  node.onclick = (event) => event.stopPropagation();
  node.onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    move(boundary, timeOf(boundary) + direction * nudge * (event.shiftKey ? 10 : 1));
  };
  return node;
}

function draw() {
  segments.forEach((segment, i) => place(blocks[i], segment));
  for (const boundary of boundaries) {
    const at = timeOf(boundary);
    boundary.handle.style.left = percent(at);
    boundary.handle.classList.toggle("moved", Boolean(boundary.moved));
    Object.assign(boundary.handle, { ariaValueNow: at, ariaValueText: clock(at) });
    boundary.clock.textContent = clock(at);
  }
}

function show(at) {
  time = at;
  const current = segments.findIndex((s) => s.start <= time + 1e-3 && time + 1e-3 < s.end);
  blocks.forEach((node, i) => (node.ariaCurrent = i === current));
  $("playhead").style.left = percent(Math.min(time, duration));
  $("now").textContent = `${clock(time)} · ${current < 0 ? "no step" : name(segments[current])}`;
}

function seek(to) {
  if (!video.hidden) video.currentTime = to;
  show(to);
}

function download(onlyMoved) {
  const moved = (side, segment) => !onlyMoved || boundaries.some((b) => b.moved && b[side] === segment);
  const corrected = segments.map((segment) => ({
    ...segment,
    start: moved("starts", segment) ? segment.start : null,
    end: moved("ends", segment) ? segment.end : null,
  }));
  const file = new Blob([JSON.stringify({ ...result, segments: corrected }, null, 1)]);
  element("a", { href: URL.createObjectURL(file), download: `${result.id}.json` }).click();
}

function play(address) {
  video.src = address;
  video.hidden = false;
  $("picker").hidden = true;
}

const blocks = segments.map((segment, i) => block(segment, thumbnails[i]));
$("result").append(...blocks);
for (const boundary of boundaries) {
  boundary.clock = element("span");
  $("result").append((boundary.handle = handle(boundary)));
}
const sureness = (boundary) => (boundary.starts ?? boundary.ends).score ?? 1;
const inside = boundaries.filter((b) => timeOf(b) > 0 && timeOf(b) < duration - 1e-6);
for (const boundary of inside.sort((a, b) => sureness(a) - sureness(b))) {
  const cells = [describe(boundary), `${Math.round(100 * sureness(boundary))}%`];
  const row = element("button", {}, boundary.clock, ...cells.map((text) => element("span", {}, text)));
  row.onclick = () => {
    seek(timeOf(boundary));
    boundary.handle.focus();
  };
  $("doubts").append(element("li", {}, row));
}
for (const segment of truth ?? []) {
  place($("truth").appendChild(block(segment)), segment);
  $("truth").hidden = false;
}
if (truth) $("hint").append(" The lower track is the truth.");

// Many segments scroll sideways rather than shrink past reading.
$("tracks").style.minWidth = `${Math.min(5.5 * segments.length, 60 + 2 * segments.length)}rem`;
$("tracks").onclick = (event) => event.detail && seek(pointedTime(event));
$("save-all").onclick = () => download(false);
$("save-pins").onclick = () => download(true);
$("picker").onchange = (event) => play(URL.createObjectURL(event.target.files[0]));
$("picker").hidden = !inSeconds;
video.ontimeupdate = () => show(video.currentTime);
video.onerror = () => ([video.hidden, $("picker").hidden] = [true, false]);
if (source) play(source);
draw();
show(0);
