// An id cannot be referred to across a shadow root, so the words of the page's labels are copied in.

const words = (elements) =>
  [...elements]
    .map((each) => each?.textContent.trim() ?? "")
    .join(" ")
    .trim();

function referredTo(host, attribute) {
  const ids = host.getAttribute(attribute)?.split(/\s+/) ?? [];
  return words(ids.map((id) => host.getRootNode().getElementById?.(id)));
}

export const nameOf = (host) =>
  referredTo(host, "aria-labelledby") || host.getAttribute("aria-label") || words(host.labels) || "Formula";

export const descriptionOf = (host) => referredTo(host, "aria-describedby");
