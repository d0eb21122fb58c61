// Usage: bundle.mjs TOOL FOLDER ENTRY…
// Builds each FOLDER/src/ENTRY into FOLDER/TOOL/ENTRY as for a release: bundled and minified.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { argv } from "node:process";
import { promisify } from "node:util";

const [tool, folder, ...entries] = argv.slice(2);
const [source, output] = [join(folder, "src"), join(folder, tool)];

const each = (build) => Promise.all(entries.map((it) => build(join(source, it), join(output, it))));

async function minified(file, code) {
  const { minify } = await import("terser");
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, (await minify(code, { toplevel: true })).code);
}

async function bundled(entry) {
  const { build } = await import("esbuild");
  const options = { entryPoints: [entry], bundle: true, target: "es2020", write: false };
  return (await build(options)).outputFiles[0].text;
}

const tools = {
  async webpack() {
    const { default: webpack } = await import("webpack");
    const entry = Object.fromEntries(entries.map((it) => [it, join(source, it)]));
    const config = { mode: "production", devtool: "source-map", entry };
    const stats = await promisify(webpack)({ ...config, output: { path: output, filename: "[name]" } });
    if (stats.hasErrors()) throw new Error(stats.toString());
  },

  async rollup() {
    const { rollup } = await import("rollup");
    const { default: resolve } = await import("@rollup/plugin-node-resolve");
    const { default: commonjs } = await import("@rollup/plugin-commonjs");
    await each(async (input, file) => {
      const bundle = await rollup({ input, plugins: [resolve(), commonjs()] });
      await minified(file, (await bundle.generate({ format: "iife" })).output[0].code);
    });
  },

  async esbuild() {
    const { build } = await import("esbuild");
    const options = { bundle: true, minify: true, target: "es2016", sourcemap: true };
    await each((entry, outfile) => build({ ...options, entryPoints: [entry], outfile }));
  },

  async vite() {
    const { build } = await import("vite");
    await each((entry, file) => {
      const lib = { entry, formats: ["iife"], name: "bundle", fileName: () => file.split("/").pop() };
      const options = { lib, outDir: dirname(file), emptyOutDir: false };
      return build({ configFile: false, logLevel: "error", root: folder, build: options });
    });
  },

  async parcel() {
    const { Parcel } = await import("@parcel/core");
    await writeFile(join(source, "package.json"), "{}");
    await new Parcel({
      entries: entries.map((it) => join(source, it)),
      defaultConfig: "@parcel/config-default",
      mode: "production",
      shouldDisableCache: true,
      cacheDir: join(folder, "cache"),
      defaultTargetOptions: { distDir: output, sourceMaps: false },
    }).run();
  },

  async babel() {
    const { transformAsync } = await import("@babel/core");
    const options = { presets: [["@babel/preset-env", { targets: "ie 11" }]], sourceType: "script" };
    await each(async (entry, file) => minified(file, (await transformAsync(await bundled(entry), options)).code));
  },

  async typescript() {
    const { default: ts } = await import("typescript-es5");
    const compilerOptions = { target: "ES5", downlevelIteration: true };
    await each(async (entry, file) => minified(file, ts.transpile(await bundled(entry), compilerOptions)));
  },
};

await tools[tool]();
