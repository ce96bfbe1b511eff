import type { ProcessTree } from "./process-group.ts";

const extendedLimitInformation = { id: 9, bytes: 144, flagsOffset: 16 };
const killOnJobClose = 0x2000;
const setQuotaAndTerminate = 0x0101;

let kernel: ReturnType<typeof openKernel> | undefined;

/** Puts a process, and whatever it starts, in a job object. Windows ends them all when our handle to it closes. */
export function watchJobObject(pid: number): ProcessTree {
  kernel ??= openKernel();
  const { CreateJobObjectW, SetInformationJobObject, OpenProcess, AssignProcessToJobObject } = kernel;
  const { TerminateJobObject, CloseHandle } = kernel;
  const { id, bytes, flagsOffset } = extendedLimitInformation;
  const limits = Buffer.alloc(bytes);
  limits.writeUInt32LE(killOnJobClose, flagsOffset);

  const job = CreateJobObjectW(null, null);
  SetInformationJobObject(job, id, limits, bytes);
  const child = OpenProcess(setQuotaAndTerminate, 0, pid);
  AssignProcessToJobObject(job, child);
  CloseHandle(child);
  return {
    async end() {
      // Closing the handle alone would report exit code 0.
      TerminateJobObject(job, 1);
      CloseHandle(job);
    },
  };
}

function openKernel() {
  const { dlopen } = process.getBuiltinModule("bun:ffi") as typeof import("bun:ffi");
  return dlopen("kernel32.dll", {
    CreateJobObjectW: { args: ["ptr", "ptr"], returns: "u64" },
    SetInformationJobObject: { args: ["u64", "i32", "ptr", "u32"], returns: "i32" },
    OpenProcess: { args: ["u32", "i32", "u32"], returns: "u64" },
    AssignProcessToJobObject: { args: ["u64", "u64"], returns: "i32" },
    TerminateJobObject: { args: ["u64", "u32"], returns: "i32" },
    CloseHandle: { args: ["u64"], returns: "i32" },
  }).symbols;
}
