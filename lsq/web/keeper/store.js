// Recent work and its files, in IndexedDB. Every call rejects if the browser refuses storage.

const MOST = { own: 20, examples: 5 };

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Runs `work` in one transaction, so that two tabs cannot remove each other's files half-way. */
async function transaction(work) {
  const opening = indexedDB.open("lsq", 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("works", { keyPath: "id" });
    opening.result.createObjectStore("files");
  };
  const database = await done(opening);
  try {
    const running = database.transaction(["works", "files"], "readwrite");
    const finished = new Promise((resolve, reject) => {
      running.oncomplete = resolve;
      running.onabort = () => reject(running.error);
    });
    const [result] = await Promise.all([work(running.objectStore("works"), running.objectStore("files")), finished]);
    return result;
  } finally {
    database.close();
  }
}

const newestFirst = async (works) => (await done(works.getAll())).sort((one, other) => other.time - one.time);

export const recent = () => transaction(newestFirst);

export const readFile = (digest) => transaction((_, files) => done(files.get(digest)));

/** Returns the digests of the work's files that are not stored. */
export const saveWork = (work) =>
  transaction(async (works, files) => {
    works.put(work);
    const room = { ...MOST };
    const needed = new Set();
    for (const other of await newestFirst(works)) {
      const isCopy = other.id !== work.id && other.choices === work.choices;
      if (isCopy || room[other.isOwn ? "own" : "examples"]-- <= 0) works.delete(other.id);
      else other.digests.forEach((digest) => needed.add(digest));
    }
    const stored = await done(files.getAllKeys());
    stored.filter((digest) => !needed.has(digest)).forEach((digest) => files.delete(digest));
    return work.keepable.filter((digest) => !stored.includes(digest));
  });

export const saveFile = (digest, bytes) => transaction((_, files) => files.put(bytes, digest));

export const clear = () => transaction((works, files) => [works.clear(), files.clear()]);
