import type { HubService } from "../../../client/service/hub-service.ts";

interface ServiceStatus {
  manager: string;
  name: string;
  file: string;
  isInstalled: boolean;
  isRunning: boolean;
  /** Whether the hub answers, whoever started it. */
  isServing: boolean;
  logs: string;
}

export async function loadService(): Promise<HubService> {
  return new (await import("../../../client/service/hub-service.ts")).HubService();
}

export async function isServing(): Promise<boolean> {
  return (await import("../../../hub/embedded.ts")).isServing();
}

export async function statusOf(service: HubService): Promise<ServiceStatus> {
  const { manager, name, file, isInstalled, logs } = service;
  const isRunning = await service.isRunning();
  return { manager: manager.name, name, file, isInstalled, isRunning, isServing: await isServing(), logs };
}
