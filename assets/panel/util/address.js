// Keeps a page's state in its address.

export const ADDRESS_MS = 350 // Browsers limit how often a page may change its address.

/** Calls `change`. A page in a sandboxed frame, or with no address of its own, is refused and works all the same. */
function ifAllowed(change) {
  try {
    change()
  } catch (error) {
    if (error.name !== "SecurityError" && !error.name.startsWith("NS_ERROR")) throw error
  }
}

/** Writes the query into the address. */
export function writeQuery(link) {
  const query = `?${new URLSearchParams(link)}`
  if (query !== location.search) ifAllowed(() => history.replaceState(history.state, "", query))
}

/** Adds an entry with this query to the history, so that Back leads to the present one. */
export const pushQuery = (query) => ifAllowed(() => history.pushState(null, "", query))
