await Bun.build({
  entrypoints: ["src/main.ts"],
  // Without "esm", bytecode means CommonJS, where top-level await fails.
  format: "esm",
  bytecode: true,
  splitting: true,
  minify: true,
  compile: {
    outfile: "dist/uip",
    // Otherwise the executable loads .env and runs bunfig.toml's preload from whatever directory it starts in.
    autoloadDotenv: false,
    autoloadBunfig: false,
    execArgv: ["--use-system-ca"],
  },
});

export {};
