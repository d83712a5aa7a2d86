// Keeps a page's state in its address.

export const ADDRESS_MS = 350 // Browsers limit how often a page may change its address.

/** Writes the query into the address, unless the page has none, as in an iframe with inline content. */
export function writeQuery(link) {
  const query = `?${new URLSearchParams(link)}`
  if (query !== location.search && !/^(about|blob|data):/.test(location.protocol)) history.replaceState(history.state, "", query)
}
