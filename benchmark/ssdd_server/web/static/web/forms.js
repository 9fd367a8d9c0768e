// Sends the upload form without leaving its page, so that a refusal keeps the chosen files.
// Without this script the form is sent in the ordinary way.

const UPLOAD_FORM = "form[data-upload]";
const READING_OPTIONS = "[name=box_format], [name=angle]";

const csrfCookie = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const fileInputs = (form) => [...form.querySelectorAll("[type=file]")];
let cookieOfToken = csrfCookie();

function refuse(form, reason, { signIn = false } = {}) {
  const notice = form.querySelector("template").content.firstElementChild.cloneNode(true);
  notice.querySelector("span").textContent = reason;
  notice.querySelector("a").hidden = !signIn;
  form.querySelector(".notice")?.remove();
  form.prepend(notice);
  notice.focus();
}

function refuseSignedOut(form) {
  refuse(form, "You are signed out. Sign in, then come back to this page and submit again.", { signIn: true });
}

function sizeProblem(form) {
  const files = fileInputs(form).flatMap((input) => [...input.files]);
  const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20);
  const { maxBytes, maxModelBytes = maxBytes, maxTotalBytes } = form.dataset;
  const limit = (file) => (/\.onnx$/i.test(file.name) ? maxModelBytes : maxBytes);
  const large = files.find((file) => file.size > limit(file));
  if (large) return `“${large.name}” has ${megabytes(large.size)} MB, and the limit is ${megabytes(limit(large))} MB.`;
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (files.length > 1 && total > maxTotalBytes) return `The two files have ${megabytes(total)} MB, and the limit is ${megabytes(maxTotalBytes)} MB.`;
}

// A browser will not send a file that was rewritten after it was chosen.
async function changedFileProblem(form) {
  for (const input of fileInputs(form)) {
    const [file] = input.files;
    try {
      await file?.slice(0, 1).arrayBuffer();
    } catch {
      input.value = "";
      return `“${file.name}” has changed since you chose it. Choose it again.`;
    }
  }
}

// Asked first, so that a long upload is not wasted.
async function isSignedIn(form, signal) {
  const answer = await fetch(form.action, { redirect: "manual", cache: "no-store", signal });
  if (answer.ok && csrfCookie() !== cookieOfToken) {
    const token = parse(await answer.text()).querySelector("[name=csrfmiddlewaretoken]");
    form.elements.csrfmiddlewaretoken.value = token.value;
    cookieOfToken = csrfCookie();
  }
  return answer.type !== "opaqueredirect";
}

// fetch() tells nothing of an upload's progress.
function upload(form, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    signal.throwIfAborted();
    signal.addEventListener("abort", () => request.abort());
    request.upload.onprogress = ({ loaded, total }) => (form.querySelector("progress").value = loaded / total);
    request.onload = () => resolve(request);
    request.onabort = () => reject(new DOMException("Stopped", "AbortError"));
    request.onerror = () => reject(new DOMException("Dropped", "NetworkError"));
    request.open("POST", form.action);
    request.send(new FormData(form));
  });
}

function showAnswer(form, answer) {
  const page = parse(answer.responseText);
  const refused = page.querySelector(UPLOAD_FORM);
  if (refused) {
    form.replaceWith(refused);
    for (const input of fileInputs(form)) refused.elements[input.name].files = input.files;
    refused.querySelector("[data-files-lost]")?.remove();
    refused.querySelector(".notice")?.focus();
    document.title = page.title;
  } else if (answer.status !== 200) {
    refuse(form, page.querySelector(".lede")?.textContent || `The site answered with error ${answer.status}. Try again.`);
  } else if (new URL(answer.responseURL).pathname === form.dataset.signIn) {
    refuseSignedOut(form);
  } else {
    // They describe the file that has gone, and Back may show this page as it is.
    for (const control of [...fileInputs(form), ...form.querySelectorAll(READING_OPTIONS), form.elements.threshold]) control.value = "";
    form.querySelector(".notice")?.remove();
    location.assign(answer.responseURL);
  }
}

function setBusy(form, busy) {
  form.querySelector("button.primary").disabled = busy;
  form.querySelector(".sending").hidden = !busy;
  form.querySelector("progress").value = 0;
}

async function send(form) {
  const stop = new AbortController();
  form.querySelector(".sending button").onclick = () => stop.abort();
  setBusy(form, true);
  try {
    const problem = sizeProblem(form) ?? (await changedFileProblem(form));
    if (problem) refuse(form, problem);
    else if (await isSignedIn(form, stop.signal)) showAnswer(form, await upload(form, stop.signal));
    else refuseSignedOut(form);
  } catch (error) {
    const cause = error.name === "AbortError" ? "The upload was stopped." : "The connection failed.";
    refuse(form, `${cause} Submit again: if the file did arrive, it will not count twice.`);
  } finally {
    setBusy(form, false);
  }
}

// On the document, because a refusal replaces the form.
document.addEventListener("submit", (event) => {
  if (!event.target.matches(UPLOAD_FORM)) return;
  event.preventDefault();
  send(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches(`${UPLOAD_FORM} [type=file]`)) return;
  const { form } = target;
  if (target.name === "file" && !form.querySelector("[data-files-lost]")) {
    // An option that was sent with the refused file says nothing of another.
    for (const menu of form.querySelectorAll(READING_OPTIONS)) if (menu.selectedOptions[0].defaultSelected) menu.value = "";
  }
  const problem = sizeProblem(form);
  if (problem) refuse(form, problem);
  else form.querySelector("[data-from-script]")?.remove();
});
