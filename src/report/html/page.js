// The filters and the list.

const ROWS_AT_ONCE = 100;

function start(page) {
  document.title = $('title').textContent = page.title;
  const figure = ([value, caption]) =>
    element('li', {}, element('b', {}, /^\d+$/.test(value) ? number(Number(value)) : value), ` ${caption}`);
  fill($('figures'), page.figures.map(figure));
  if (page.skipped.length > 0) {
    $('skipped').firstChild.textContent = `Not analysed (${number(page.skipped.length)})`;
    fill($('skipped').lastChild, page.skipped.map(({path, reason}) => element('li', {}, `${path}: ${reason}`)));
  }
  const hasMap = page.files.some(([, lines]) => lines > 0);
  $('overview').hidden = !hasMap;
  $('skipped').hidden = page.skipped.length === 0;
  $('filters').hidden = document.querySelector('main').hidden = false;

  const selects = page.filters.map(({label, options, chosen}) => {
    const choices = options.map(([value, text]) => element('option', {value, selected: value === chosen}, text));
    const select = element('select', {onchange: () => update()}, choices);
    $('filters').append(element('label', {}, span('', label), select));
    return select;
  });
  page.groups.forEach((group, at) => {
    group.at = at;
    for (const place of group.places) place.text = `${page.files[place.file][0]} ${place.function}`.toLowerCase();
  });

  let [scope, words, matching, root] = ['', [], [], null];
  const hasWords = (place) => words.every((word) => place.text.includes(word));
  const isInScope = (path) => (scope === '' || scope.endsWith('/') ? path.startsWith(scope) : path === scope);
  const isWanted = (place) => hasWords(place) && isInScope(page.files[place.file][0]);
  const redrawMap = () => hasMap && drawMap(root, scope, (path) => {
    scope = path;
    update();
  });

  function select(at) {
    page.shown = at;
    markCurrent($('list'), $(`group-${at}`));
    return showGroup(page, at, isWanted);
  }

  function row(group) {
    const place = group.places.find(isWanted);
    const onclick = () => {
      history.replaceState(null, '', `#${group.at + 1}`);
      select(group.at);
    };
    const count = hasMap ? [span('times', `×${number(group.places.length)}`)] : [];
    return element('li', {}, element('button', {id: `group-${group.at}`, onclick},
      group.lead ? span('lead', number(Number(group.lead))) : [],
      span('what',
        span('top', span('function', place.function), count, group.badges.map(badge)),
        pathLabel(page.files[place.file][0], `:${place.lines[0]}`))));
  }

  function listMore() {
    const listed = $('list').children.length;
    $('list').append(...matching.slice(listed, listed + ROWS_AT_ONCE).map(row));
  }

  function update(linked) {
    words = $('words').value.toLowerCase().split(/\s+/);
    const hasTags = (group) => selects.every(({value}) => value === '' || group.tags.includes(value));
    const filtered = page.groups.filter((group) => hasTags(group) && group.places.some(hasWords));
    matching = filtered.filter((group) => group.places.some(isWanted));
    root = folderTree(page.files, filtered);
    redrawMap();

    const saved = matching.reduce((sum, group) => group.places.reduce((sum, place) => sum + place.saved, sum), 0);
    $('count').textContent = `${number(matching.length)} ${page.nouns[matching.length === 1 ? 0 : 1]}`
      + (saved > 0 ? `, by lines to save (${number(saved)} in all)` : '');
    fill($('list'), []);
    $('list').scrollTop = 0;
    listMore();
    const shown = page.groups[linked] ?? matching[0];
    if (shown) return select(shown.at);
    page.shown = null;
    const reason = page.groups.length > 0 ? `No ${page.nouns[0]} matches these filters.` : `There are no ${page.nouns[1]}.`;
    fill($('detail'), [element('p', {className: 'empty'}, reason)]);
  }

  $('words').addEventListener('input', () => update());
  $('list').addEventListener('scroll', ({target}) => {
    if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) listMore();
  });
  $('list').addEventListener('keydown', (event) => {
    const item = event.target.closest('li');
    const next = {ArrowDown: item?.nextSibling, ArrowUp: item?.previousSibling}[event.key]?.firstChild;
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
  addEventListener('resize', redrawMap);
  return update(Number(location.hash.slice(1)) - 1);
}

$('status').textContent = 'Loading…';
(async () => {
  try {
    const page = await unpack(0);
    $('status').hidden = true;
    await start(page);
  } catch (error) {
    $('status').hidden = false;
    $('status').textContent = `This report cannot be shown: ${error}. It needs a browser from 2023 or later.`;
  }
})();
