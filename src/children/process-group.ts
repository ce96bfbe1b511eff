/** A child and all that it started. Until it is ended, it is bound to die with this process. */
export interface Tree {
  /** Asks every process to end, and makes those that are left after the grace period. */
  end(graceMs: number): Promise<void>;
}

/**
 * SIGKILL runs no clean-up, so a shell outside our process group keeps the list of groups. The pipe to it closes when
 * this process ends, however that happens.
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
export function watchGroup(leader: number): Tree {
  groups.add(leader);
  tell(`+ ${leader}\n`);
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
      tell(`- ${leader}\n`);
    },
  };
}

function tell(change: string): void {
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
