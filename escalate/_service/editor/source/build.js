// Writes the bundle, and the licences of what went into it, to ../static.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["editor.js"],
  outdir: "../static",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  loader: { ".css": "text" },
  banner: { js: "// Built by `make editor`. Holds CodeMirror and other packages: see licences.txt." },
});

const manifest = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version } = manifest(folder);
  // There is no lock file, so only these pins make two builds alike.
  if (manifest(".").dependencies[name] !== version) throw new Error(`pin ${name} ${version} in package.json`);
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}\n`;
});
writeFileSync(
  "../static/licences.txt",
  ["editor.js holds these packages.\n", ...notices].join(`\n${"-".repeat(79)}\n`),
);
