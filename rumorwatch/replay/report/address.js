// All that the reader has chosen is kept after the # of the address, so that reload, Back and Forward restore it.

export const choices = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Empty values are left out. The page is drawn from the address alone, on `popstate`. */
export function choose(changes, { replace = false } = {}) {
  const kept = Object.entries({ ...choices(), ...changes }).filter(([, value]) => value);
  history[replace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(kept)}`);
  dispatchEvent(new Event("popstate"));
}

/** An offset from the address, which anyone may have edited, within `total`. */
export const offsetWithin = (text, total) => (Number(text) > 0 && Number(text) < total ? Math.floor(Number(text)) : 0);
