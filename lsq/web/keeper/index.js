// Keeps the work in this browser, brings it back to a server that has none, and lists recent work.

import * as store from "./store.js";

const TAB_KEY = "lsq-work";
const YEAR_SECONDS = 365 * 24 * 3600;
const otherTabs = new BroadcastChannel("lsq");

// These outlive a restart of the server even where the browser refuses all storage.
let current = null;
let files = {}; // bytes, by digest
let greeted = null; // the session on the server that last heard from us
let forgotten = null; // the choices that were on screen at Forget; they are not kept again until they change

const sameLink = (one, other) =>
  JSON.stringify(Object.entries(one).sort()) === JSON.stringify(Object.entries(other).sort());
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Storage may be refused at any point; `fallback` then stands for the result. */
async function attempt(work, fallback) {
  try {
    return await work();
  } catch {
    return fallback;
  }
}

/** What this tab was showing, unless the visitor has since followed a link to something else. */
async function earlierWork(arrivedBy) {
  if (current) return current;
  const work = await attempt(() => JSON.parse(sessionStorage.getItem(TAB_KEY)), null);
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!work || !(sameLink(work.link, arrivedBy) || (isReload && sameLink({}, arrivedBy)))) return null;
  // A duplicated tab starts with a copy of the same work, which must go its own way.
  return isReload ? work : { ...work, id: "" };
}

async function fetched(address) {
  const response = await fetch(address);
  return response.ok ? response.arrayBuffer() : undefined;
}

export default class Keeper {
  constructor(root, send) {
    Object.assign(this, { root, send, queue: Promise.resolve() });
    root.querySelector(".lsq-forget").onclick = () => {
      otherTabs.postMessage("forget");
      this.forget();
    };
    otherTabs.onmessage = () => this.forget();
    this.refresh = () => this.inTurn(() => this.showRecent());
    window.addEventListener("focus", this.refresh);
  }

  inTurn(task) {
    this.queue = this.queue.then(task);
  }

  update({ cookie, arrivedBy, session, filesAt, work }) {
    Object.assign(this, { cookie, filesAt });
    const isFirst = session !== greeted;
    greeted = session;
    this.inTurn(async () => {
      const earlier = isFirst && (await earlierWork(arrivedBy));
      if (earlier && !earlier.isUntouched) await this.bringBack(earlier);
      else if (work) await this.keep(work);
      else this.send({}); // the server is waiting to hear
      await this.showRecent();
    });
  }

  async bringBack({ id, choices, digests }) {
    for (const digest of digests) {
      const body = (files[digest] ??= await attempt(() => store.readFile(digest)));
      if (body) await attempt(() => fetch(`${this.filesAt}/${digest}`, { method: "PUT", body: new Blob([body]) }));
    }
    this.send({ work: { id, choices } });
  }

  async keep({ tooLarge, limit, ...work }) {
    files = Object.fromEntries(work.keepable.map((digest) => [digest, files[digest]]));
    const lacking = () => work.keepable.filter((digest) => !files[digest]);
    const isNews = work.id !== current?.id || work.choices !== current.choices || lacking().length;
    current = work;
    if (!isNews || work.choices === forgotten) return;
    forgotten = null;

    const tabKept = await attempt(() => sessionStorage.setItem(TAB_KEY, JSON.stringify(work)) ?? true, false);
    if (work.isUntouched) return this.say("");
    await attempt(() => (document.cookie = `${this.cookie}=1; path=/; max-age=${YEAR_SECONDS}; samesite=lax`));
    for (const digest of lacking()) files[digest] = await attempt(() => fetched(`${this.filesAt}/${digest}`));
    const allKept = await attempt(async () => {
      for (const digest of await store.saveWork({ ...work, time: Date.now() }))
        if (files[digest]) await store.saveFile(digest, files[digest]);
      return !lacking().length;
    }, false);

    if (!work.isOwn) this.say("");
    else if (!tabKept) this.say("This browser refuses to keep your work, so a reload would lose it. Save the project.");
    else if (!allKept) this.say("This browser could not keep the file. After a reload you will be asked for it.");
    else if (tooLarge.length)
      this.say(
        `“${tooLarge[0]}” is over ${limit} MB, so only your choices are kept. After a reload you will be asked for it.`,
      );
    else this.say("");
  }

  forget() {
    this.inTurn(async () => {
      forgotten = current?.choices;
      await attempt(() => sessionStorage.removeItem(TAB_KEY));
      await attempt(() => (document.cookie = `${this.cookie}=; path=/; max-age=0`));
      await attempt(store.clear);
      this.say("Nothing is kept in this browser now. What is on screen is kept again if you change it.");
      await this.showRecent();
    });
  }

  say(text) {
    this.root.querySelector("p").textContent = text;
  }

  async showRecent() {
    const works = await attempt(store.recent, []);
    const others = works.filter((work) => work.id !== current?.id);
    const version = JSON.stringify(others.map(({ id, time }) => [id, time]));
    const isInTab = await attempt(() => JSON.parse(sessionStorage.getItem(TAB_KEY)).isOwn, false);
    this.root.querySelector(".lsq-forget").hidden = !works.length && !isInTab;
    this.root.querySelector("section").hidden = !others.length;
    if (version === this.listed) return; // or a button could vanish under the pointer
    this.listed = version;
    this.root.querySelector(".lsq-recent").replaceChildren(...others.map((work) => this.entry(work)));
  }

  entry(work) {
    const button = this.root.querySelector("template").content.firstElementChild.cloneNode(true);
    button.querySelector("b").textContent = work.title;
    button.querySelector("span").textContent = `${work.about}; ${when(work.time)}`;
    // Under a new id, since another tab may still be working on it.
    button.onclick = () => this.inTurn(() => this.bringBack({ ...work, id: "" }));
    return button;
  }

  remove() {
    window.removeEventListener("focus", this.refresh);
  }
}
