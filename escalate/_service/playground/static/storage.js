// Keeps the work in the tab's session storage: it outlasts a reload, and two tabs never overwrite each other.

const PREFIX = "exprlang-playground-1:";

/** Null if nothing is kept, or it is damaged, or the browser keeps nothing. */
export function recall(key, isSound) {
  try {
    const value = JSON.parse(sessionStorage.getItem(PREFIX + key));
    return isSound(value) ? value : null;
  } catch {
    return null;
  }
}

/** Says whether it is kept. If not, an older value is not left to come back in its place. */
export function keep(key, value) {
  try {
    sessionStorage.removeItem(PREFIX + key);
    if (value !== null) sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function forgetAll() {
  try {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  } catch {
    // A browser that refuses storage has nothing to forget.
  }
}
