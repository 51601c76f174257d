// Every page works without this script. It keeps regions marked data-live up to date.
"use strict";

// morph makes old look like fresh by changing as little as it can, so focus, typed
// text, scroll positions and open details stay. Children with an ID are matched by it.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("input, textarea")) return;
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const byID = new Map([...old.children].filter((e) => e.id).map((e) => [e.id, e]));
  let at = old.firstChild;
  const dropUntil = (end) => {
    while (at !== end) {
      const gone = at;
      at = at.nextSibling;
      gone.remove();
    }
  };
  for (const child of fresh.childNodes) {
    const match = child.id ? byID.get(child.id) : at && !at.id && at;
    if (match && match.parentNode === old && match.nodeName === child.nodeName) {
      dropUntil(match);
      at = match.nextSibling;
      morph(match, child);
    } else {
      old.insertBefore(document.importNode(child, true), at);
    }
  }
  dropUntil(null);
}

const typedIn = (root) => [...root.querySelectorAll("textarea")].some((box) => box.value.trim());

function update(fresh) {
  const form = document.getElementById("decide");
  const home = form?.parentNode;
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (next) morph(region, next);
  }
  // Someone else decided first. The buttons go, and what was typed stays.
  if (form && !form.isConnected && typedIn(form)) {
    form.querySelector(".buttons")?.remove();
    for (const field of form.elements) field.readOnly = true;
    home.append(form);
  }
  version = fresh.body.dataset.version;
}

// offerLinks takes away, or gives back, all that needs the inbox to answer.
function offerLinks(offer) {
  const [from, to] = offer ? ["data-href", "href"] : ["href", "data-href"];
  for (const link of document.querySelectorAll(`a[${from}]:not(.skip)`)) {
    link.setAttribute(to, link.getAttribute(from));
    link.removeAttribute(from);
  }
}

const here = location.pathname + location.search;
// After a decision its effects are awaited, in a tab that has been left too.
const eagerUntil = document.querySelector("#progress [autofocus]") ? performance.now() + 60000 : 0;
const eager = () => performance.now() < eagerUntil;
const pause = () => (eager() ? 400 : 2000);
let version = document.body.dataset.version;
let closed = false;

function poll() {
  if (!version) return;
  if ((document.hidden && !eager()) || sending) {
    setTimeout(poll, 500);
    return;
  }
  // Unlike fetch, this parses the answer into an inert document, with no HTML sink.
  const request = new XMLHttpRequest();
  const began = performance.now();
  request.open("GET", here);
  request.responseType = "document";
  request.timeout = 60000;
  request.setRequestHeader("Paraph-Version", version);
  request.onloadend = () => {
    const { status } = request;
    let stale = "";
    if (status !== 0) closed = request.getResponseHeader("Paraph-Closing") !== null;
    offerLinks(true);
    if (status === 200) {
      if (!sending) update(request.response);
    } else if (status >= 400 && status < 500) {
      if (drafts.safe() || !typedIn(document)) return location.replace(here);
      stale = "This page no longer updates; your session may have ended. Copy what you typed, then reload.";
    } else if (status !== 204) {
      stale = "The worker is not answering, so this page may be out of date. Trying again…";
    }
    if (closed) stale = "The command that served this page has ended. Its links come back when another serves it.";
    if (closed || status === 0) offerLinks(false);
    notify(stale);
    // A page that is slow to make is asked for less often.
    setTimeout(poll, Math.min(Math.max(pause(), 10 * (performance.now() - began)), 30000));
  };
  request.send();
}
setTimeout(poll, eager() ? 100 : pause());
