/** A child and all its descendants. They die with this process unless they are ended first. */
export interface ProcessTree {
  /** Sends SIGTERM to every process, then SIGKILL to those left after the grace period. */
  end(graceMs: number): Promise<void>;
}

/**
 * SIGKILL runs no clean-up, so a watcher shell outside our process group keeps the list of groups. Its stdin closes
 * when this process dies, and it then kills them.
 */
const script = `
groups=" "
while read -r change group; do
  case $change$groups in
    +*) groups="$groups$group " ;;
    *" $group "*) groups="\${groups%% $group *} \${groups#* $group }" ;;
  esac
done
[ "$groups" = " " ] && exit
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done
`;

const groups = new Set<number>();
let watcher: Bun.Subprocess<"pipe", "ignore", "ignore"> | undefined;

/** Watches the process group that `leader` heads. */
export function watchGroup(leader: number): ProcessTree {
  groups.add(leader);
  notifyWatcher(`+ ${leader}\n`);
  return {
    async end(graceMs) {
      const deadline = performance.now() + graceMs;
      let alive = signalGroup(leader, "SIGTERM");
      while (alive && performance.now() < deadline) {
        await Bun.sleep(10);
        alive = signalGroup(leader, 0);
      }
      if (alive) signalGroup(leader, "SIGKILL");
      groups.delete(leader);
      notifyWatcher(`- ${leader}\n`);
    },
  };
}

function notifyWatcher(change: string): void {
  if (watcher) send(watcher.stdin, change);
  else startWatcher();
}

function startWatcher(): void {
  watcher = Bun.spawn(["/bin/sh", "-c", script, "uip-watcher"], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    cwd: "/",
    detached: true,
    onExit() {
      watcher = undefined;
    },
  });
  watcher.unref();
  send(watcher.stdin, [...groups].map((group) => `+ ${group}\n`).join(""));
}

async function send(pipe: Bun.FileSink, lines: string): Promise<void> {
  try {
    await Promise.all([pipe.write(lines), pipe.flush()]);
  } catch {
    // The watcher was killed. The next change starts another, with the whole list.
  }
}

/** False if no process of the group is left. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}
