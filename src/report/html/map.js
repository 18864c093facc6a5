// The map: a treemap of one folder, and of what is directly inside each of its parts.

/** The share in copies at which the colour is strongest. page.html's key names it. */
const FULL_SHARE = 0.6;
const LABEL_HEIGHT = 20;

/** Folders and files, each with its lines and those of them that are in the groups' places. */
function folderTree(files, groups) {
  const copied = new Float64Array(files.length);
  for (const group of groups) for (const place of group.places) copied[place.file] += place.size;
  const make = (name, path) => ({name, path, lines: 0, copied: 0, children: new Map()});
  const root = make('', '');
  files.forEach(([path, lines], at) => {
    if (lines === 0) return;
    const trail = [root];
    for (const name of path.match(/[^/]+\/?/g)) {
      const {children, path: folder} = trail.at(-1);
      if (!children.has(name)) children.set(name, make(name, folder + name));
      trail.push(children.get(name));
    }
    for (const node of trail) {
      node.lines += lines;
      node.copied += Math.min(lines, copied[at]);
    }
  });
  return root;
}

/** Folders with one child, as in src/main/java, are passed through. */
function collapsed(node) {
  if (node.children.size !== 1) return node;
  const inner = collapsed([...node.children.values()][0]);
  return {...inner, name: node.name + inner.name};
}

/** Lays the nodes out in rows whose tiles are as square as they can be (Bruls, Huizing and van Wijk). */
function squarify(nodes, {x, y, width, height}) {
  nodes.sort((a, b) => b.lines - a.lines);
  const scale = (width * height) / nodes.reduce((sum, node) => sum + node.lines, 0);
  const tiles = [];
  for (let start = 0; start < nodes.length;) {
    const side = Math.min(width, height);
    const worst = (area, last) =>
      Math.max(nodes[start].lines * scale * (side / area) ** 2, (area / side) ** 2 / (nodes[last].lines * scale));
    let [end, area] = [start + 1, nodes[start].lines * scale];
    while (end < nodes.length && worst(area + nodes[end].lines * scale, end) <= worst(area, end - 1)) {
      area += nodes[end++].lines * scale;
    }
    const [depth, isColumn] = [area / side, width >= height];
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (node.lines * scale) / depth;
      tiles.push(isColumn ? {node, x, y: y + along, width: depth, height: length}
        : {node, x: x + along, y, width: length, height: depth});
      along += length;
    }
    [x, y, width, height] = isColumn ? [x + depth, y, width - depth, height] : [x, y + depth, width, height - depth];
    start = end;
  }
  return tiles.filter((tile) => tile.width >= 3 && tile.height >= 3);
}

const partsOf = (node) => [...node.children.values()].map(collapsed);

function tileButton({node, x, y, width, height}, className, choose) {
  const share = node.copied / node.lines;
  const percent = `${(100 * share).toFixed(share > 0 && share < 0.01 ? 1 : 0)}%`;
  const title = `${node.path}: ${number(node.copied)} of ${number(node.lines)} lines are in copies (${percent})`;
  const label = [span('name', node.name), span('share', percent)].slice(0, width > 44 ? Math.floor(height / 18) : 0);
  const button = element('button', {className, title, ariaLabel: title, onclick: () => choose(node.path)}, label);
  Object.assign(button.style, {left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`});
  button.style.setProperty('--heat', `${100 * Math.min(1, share / FULL_SHARE)}%`);
  return button;
}

/** `scope` is a folder with its last slash, a file, or empty. A file is shown among its neighbours. */
function drawMap(root, scope, choose) {
  const trail = [root];
  for (const name of scope.match(/[^/]+\/?/g) ?? []) trail.push(trail.at(-1).children.get(name));
  fill($('trail'), trail.map((node) => element('button', {onclick: () => choose(node.path)}, node.name || 'All files')));
  markCurrent($('trail'), $('trail').lastChild);

  const whole = collapsed(trail.findLast((node) => node.children.size > 0));
  const parts = whole.children.size > 0 ? partsOf(whole) : [whole];
  const buttons = squarify(parts, {x: 0, y: 0, width: $('map').clientWidth, height: $('map').clientHeight}).flatMap((tile) => {
    if (tile.node.children.size === 0 || tile.width < 70 || tile.height < 3 * LABEL_HEIGHT) {
      return [tileButton(tile, tile.node.path === scope ? 'tile chosen' : 'tile', choose)];
    }
    const inside = {x: tile.x + 3, y: tile.y + LABEL_HEIGHT, width: tile.width - 6, height: tile.height - LABEL_HEIGHT - 3};
    const inner = squarify(partsOf(tile.node), inside).map((part) => Object.assign(tileButton(part, 'tile', choose), {tabIndex: -1}));
    return [tileButton(tile, 'tile frame', choose), ...inner];
  });
  fill($('map'), buttons);
}
