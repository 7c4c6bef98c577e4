// The address after the "#": /topologies/NAME/TAB?OPTION=VALUE, or anything else for the cluster.

/** @typedef {{topology: string | null, tab: string, options: URLSearchParams}} Route */

export const CLUSTER_LINK = "#/";

/** @returns {Route} */
export function currentRoute() {
  const [, name, tab, query] = /^#\/topologies\/([^/?]+)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { topology: name ? decoded(name) : null, tab: tab ?? "", options: new URLSearchParams(query) };
}

/**
 * @param {string} topology
 * @param {string} [tab]
 * @param {Record<string, string>} [options] Those that are empty are left out.
 */
export function topologyLink(topology, tab = "", options = {}) {
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value)));
  return `#/topologies/${encodeURIComponent(topology)}${tab && `/${tab}`}${query && `?${query}`}`;
}

/**
 * @param {string} topology
 * @param {string} component
 */
export function componentLink(topology, component) {
  return topologyLink(topology, "components", { component });
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
