// One group: its places, and the chosen one beside the first.

const placeLabel = (page, place) => pathLabel(page.files[place.file][0], `:${[...new Set(place.lines)].join('-')}`);
const withCode = (text) => text.split('`').map((part, at) => (at % 2 ? element('code', {}, part) : part));

async function showGroup(page, at, isWanted) {
  const group = page.groups[at];
  const size = Number(document.body.dataset.chunk);
  const code = (await unpack(1 + Math.floor(at / size)))[at % size];
  if (page.shown !== at) return;

  const [first, ...others] = group.places;
  const [picker, pair] = [element('ol', {className: 'copies'}), element('div', {className: 'pair'})];
  const buttons = others.map((place) => element('button', {},
    badge(place.badge), span('function', place.function), placeLabel(page, place)));
  const choose = (other) => {
    markCurrent(picker, buttons[other]);
    fill(pair, [sideBySide(page, [first, others[other]], code.pairs[other])]);
  };
  buttons.forEach((button, other) => button.addEventListener('click', () => choose(other)));
  fill(picker, buttons.map((button) => element('li', {}, button)));

  const key = span('key', element('mark', {className: 'renamed'}, 'renamed'), element('mark', {className: 'edited'}, 'differs'));
  fill($('detail'), [
    element('div', {className: 'bar'}, element('h2', {}, withCode(group.heading)), key),
    ...(others.length > 1 ? [picker] : []),
    pair,
    ...(code.patch ? [element('h3', {}, 'Patch'), patchView(code.patch)] : []),
  ]);
  $('detail').scrollTop = 0;
  if (others.length === 0) return;
  // What the filters asked for comes first, and then what has drifted.
  const appeal = (place) => 2 * isWanted(place) + (place.badge[1] === 'drifted');
  const best = others.reduce((best, place, other) => (appeal(place) > appeal(others[best]) ? other : best), 0);
  choose(best);
  picker.scrollTop = buttons[best].offsetTop - picker.clientHeight / 2;
}

function sideBySide(page, places, rows) {
  const textOf = (stretch) => (typeof stretch === 'string' ? stretch : stretch[1]);
  const indents = [0, 1].map((side) => rows.reduce((least, row) => {
    const indent = row[side]?.[1].map(textOf).join('').search(/\S/) ?? -1;
    return indent < 0 ? least : Math.min(least, indent);
  }, Infinity));
  const cells = (line, side) => {
    if (!line) return [element('td', {className: 'number gap'}), element('td', {className: 'gap'})];
    let cut = indents[side];
    const parts = line[1].map((stretch) => {
      const text = textOf(stretch).slice(cut);
      cut = Math.max(0, cut - textOf(stretch).length);
      return typeof stretch === 'string' ? text : element('mark', {className: stretch[0]}, text);
    });
    const state = line[1].some((stretch) => typeof stretch !== 'string' && stretch[0] === 'edited') ? ' differs' : '';
    return [element('td', {className: `number${state}`}, String(line[0])), element('td', {className: `code${state}`}, parts)];
  };
  const heading = (place) => element('th', {colSpan: 2, scope: 'colgroup'},
    element('div', {}, badge(place.badge), span('function', place.function)), placeLabel(page, place));
  return element('table', {},
    element('colgroup', {}, ['number', '', 'number', ''].map((className) => element('col', {className}))),
    element('thead', {}, element('tr', {}, places.map(heading))),
    element('tbody', {}, rows.map((row) => element('tr', {}, row.flatMap(cells)))));
}

function patchView(patch) {
  const kind = (line) => (/^(\+\+\+|---) /.test(line) ? '' : {'+': 'added', '-': 'removed'}[line[0]] ?? '');
  return element('pre', {}, patch.split('\n').map((line) => span(kind(line), `${line}\n`)));
}
