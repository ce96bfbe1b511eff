type Environment = Record<string, string>;

const basics = "PATH|HOME|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_\\w+|TMPDIR|TMP|TEMP|XDG_\\w+_(?:HOME|DIR)";
const network =
  "(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|(?:REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO";
const windows =
  "PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERPROFILE|USERNAME|HOMEDRIVE|HOMEPATH|(?:LOCAL)?APPDATA|" +
  "PROGRAMDATA|PROGRAMFILES(?:\\(X86\\))?|PROCESSOR_ARCHITECTURE";
const base = new RegExp(`^(?:${basics}|${network}|${windows})$`, "i");

/** These would turn this executable into Bun's own command line, or make it run other code. */
const runtimeSwitches = /^BUN_(?:BE_BUN|OPTIONS)$/i;

/** The environment of another program: its variables over a short allow-list, so no secret of ours reaches it. */
export function baseEnvironment(own: Environment): Environment {
  return inherit((name) => base.test(name), own);
}

/** The environment for running this executable again. */
export function selfEnvironment(own: Environment): Environment {
  return inherit((name) => !runtimeSwitches.test(name), own);
}

function inherit(passes: (name: string) => boolean, own: Environment): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => passes(name));
  const environment: Environment = {};
  for (const [name, value] of [...inherited, ...Object.entries(own)]) {
    // Windows ignores case, so `Path` and `PATH` must not both be there.
    if (value !== undefined) environment[process.platform === "win32" ? name.toUpperCase() : name] = value;
  }
  return environment;
}
