// Keeps what is typed about a request in this tab, until a decision on it has been taken. So it
// outlasts a link, a reload, a lost connection and a sign-in. It also catches slips before a form is sent.
"use strict";

const drafts = (() => {
  const request = document.querySelector("[data-request]")?.dataset.request;
  const read = () => JSON.parse(sessionStorage.getItem(request) ?? "{}");
  const fields = () => [...document.querySelectorAll("main form[method=post] :is(input, textarea)")];
  const held = (field) => (field.type === "checkbox" ? "checked" : "value");
  const given = (field) => (field.type === "checkbox" ? field.defaultChecked : field.defaultValue);
  let safe = true;
  // A browser may refuse storage, or have too little for a long text.
  const attempt = (work) => {
    try {
      work();
    } catch {
      safe = false;
    }
  };

  const query = new URLSearchParams(location.search);
  attempt(() => {
    if (query.has("done")) {
      sessionStorage.removeItem(query.get("done"));
      query.delete("done");
      history.replaceState(null, "", location.pathname + (query.size ? "?" + query : ""));
    }
    if (!request) return;
    const typed = read();
    for (const field of fields()) {
      if (!(field.name in typed) || typed[field.name] === field[held(field)]) continue;
      field[held(field)] = typed[field.name];
      field.closest("details")?.setAttribute("open", "");
      if (!["by", "reason"].includes(field.name)) document.getElementById("restored")?.removeAttribute("hidden");
    }
    // Someone else decided first.
    const unsent = document.getElementById("unsent");
    if (unsent && typed.reason && !document.getElementById("reason")) {
      unsent.querySelector("bdi").textContent = typed.reason;
      unsent.hidden = false;
    }
  });

  const save = (changed) => attempt(() => {
    const typed = read();
    for (const field of changed) typed[field.name] = field[held(field)];
    sessionStorage.setItem(request, JSON.stringify(typed));
  });
  addEventListener("input", ({ target }) => request && fields().includes(target) && save([target]));
  addEventListener("reset", () => {
    attempt(() => sessionStorage.removeItem(request));
    document.getElementById("restored").hidden = true;
  });
  // A long argument that is as it was need not travel.
  addEventListener("formdata", ({ formData }) => {
    for (const field of fields()) {
      if ("spare" in field.dataset && field.value === given(field)) formData.delete(field.name);
    }
  });
  return { safe: () => safe, clear: () => attempt(() => sessionStorage.clear()) };
})();

let sending = false;
let reachable = false;

function setSending(now) {
  sending = now;
  document.body.classList.toggle("sending", now);
}

addEventListener("pageshow", () => setSending(false));

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || reachable) return;
  if (!form.closest("main")) return drafts.clear(); // signing out
  event.preventDefault();
  const reason = form.elements.reason;
  if (sending) return;
  if (event.submitter?.value === "reject" && !reason.value.trim()) {
    reason.setCustomValidity("Say why you reject it.");
    reason.reportValidity();
    for (const type of ["input", "blur"]) reason.addEventListener(type, () => reason.setCustomValidity(""), { once: true });
    return;
  }
  // A form that is sent with no connection leaves only the browser's error page.
  setSending(true);
  const offline = () => {
    setSending(false);
    notify("Nothing was sent, since the inbox cannot be reached. What you typed is kept: try again.");
  };
  fetch(document.querySelector("link[rel=icon]").href, { cache: "no-store", signal: AbortSignal.timeout(10000) }).then((answer) => {
    if (!answer.ok) return offline();
    reachable = true;
    try {
      form.requestSubmit(event.submitter);
    } catch {
      setSending(false); // the request has closed meanwhile, and its buttons are gone
    }
    reachable = false;
    // Nothing says so if the visitor stops the page from loading.
    setTimeout(setSending, 10000, false);
  }, offline);
});

function notify(text) {
  const note = document.getElementById("stale");
  if (note.textContent !== text) note.textContent = text;
}
