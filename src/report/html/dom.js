const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString('en');

/** Children that are strings become text nodes. Nothing on this page is ever parsed as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) node.append(child);
  return node;
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children) node.append(child);
}

const span = (className, ...children) => element('span', {className}, ...children);
const badge = ([text, kind]) => span(`badge ${kind}`, text);

/** Marks one of a list's buttons as the current one. */
function markCurrent(list, button) {
  list.querySelector('[aria-current]')?.removeAttribute('aria-current');
  button?.setAttribute('aria-current', 'true');
}

/** A path that loses its start, not its file name, where it does not fit. */
function pathLabel(path, suffix) {
  const cut = path.lastIndexOf('/') + 1;
  return element('span', {className: 'path', title: path},
    span('folder', path.slice(0, cut)), span('file', path.slice(cut) + suffix));
}

const packs = document.querySelectorAll('script[type="application/gzip"]');
const unpacked = new Map();

/** The first pack is the page's own data, and the others are chunks of code. */
function unpack(at) {
  if (!unpacked.has(at)) {
    const text = atob(packs[at].textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    unpacked.set(at, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json());
  }
  return unpacked.get(at);
}
