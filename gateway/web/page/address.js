// Keeps the filters and the open job in the address, so that they outlast a reload and can be sent to
// someone. Only an open job is a step in the browser's history, and closing it takes that step back.

const listeners = [];
let leaving = false;

const parameters = () => new URLSearchParams(location.hash.slice(1));
const tellListeners = () => listeners.forEach((listener) => listener());

export const inAddress = (name) => parameters().get(name) || "";
export const onAddressChange = (listener) => listeners.push(listener);

function fragmentWith(changes) {
  const entries = Object.entries({ ...Object.fromEntries(parameters()), ...changes }).filter(([, value]) => value);
  return entries.length > 0 ? `#${new URLSearchParams(entries)}` : "";
}

// The history refuses an address without the user name that the page's own has, and `location` hides that.
const addressWith = (changes) => document.URL.split("#")[0] + fragmentWith(changes);

export const linkToJob = (id) => fragmentWith({ job: id });

// The starts of the list's pages so far. They mean nothing to another reader, so they are not in the URL.
export const savedPages = () => (history.state && history.state.pages) || [""];

export function saveList(filters, pages) {
  history.replaceState({ ...history.state, pages }, "", addressWith(filters));
}

export function openJob(id) {
  if (inAddress("job")) history.replaceState(history.state, "", addressWith({ job: id }));
  else history.pushState({ ...history.state, isStep: true }, "", addressWith({ job: id }));
  tellListeners();
}

export function leaveJob() {
  if (leaving || !inAddress("job")) return;
  // Somebody who came by a link to the job has no step to take back.
  if (history.state && history.state.isStep) {
    leaving = true;
    history.back();
  } else {
    history.replaceState(history.state, "", addressWith({ job: "" }));
    tellListeners();
  }
}

window.addEventListener("popstate", () => {
  leaving = false;
  tellListeners();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-job]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openJob(link.dataset.job);
});
