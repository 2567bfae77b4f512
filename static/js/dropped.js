// The files that a person dropped or chose, each as {path, read()}.

// Files may be dropped anywhere on the page. `panel` lights up meanwhile.
export function onDrop(panel, take) {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    panel.classList.add("over");
  });
  addEventListener("dragleave", () => panel.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    panel.classList.remove("over");
    take(event.dataTransfer);
  });
}

export function chosenFiles(input) {
  return Array.from(input.files, (file) => ({
    path: file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name,
    read: async () => file,
  }));
}

// As with `skysite ingest`, a path is relative to the folder that was given. When several
// things are dropped at once their names stay, to tell them apart.
export async function droppedFiles(transfer) {
  // The browser empties `transfer` at the first await.
  const items = Array.from(transfer.items).filter((item) => item.kind === "file");
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = [];
  for (const { entry, file } of dropped) {
    if (entry?.isDirectory) await walk(entry, dropped.length > 1 ? `${entry.name}/` : "", found);
    else found.push({ path: file.name, read: async () => file });
  }
  return found;
}

const promised = (call) => new Promise(call);

async function walk(folder, prefix, found) {
  const reader = folder.createReader();
  const entries = [];
  try {
    // Each call gives at most a hundred.
    for (let some; (some = await promised(reader.readEntries.bind(reader))).length; ) {
      entries.push(...some);
    }
  } catch (error) {
    found.push({ path: prefix || folder.name, read: () => Promise.reject(error) });
  }
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = prefix + entry.name;
    if (entry.isDirectory) await walk(entry, `${path}/`, found);
    else found.push({ path, read: () => promised(entry.file.bind(entry)) });
  }
}
