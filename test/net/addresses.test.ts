import { expect, test } from "bun:test";
import { classifyAddress } from "../../src/net/addresses.ts";
import { checkAddress } from "../../src/net/outbound.ts";

const kinds = {
  public: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1",
  private:
    "127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 ::1 :: 0:0:0:0:0:0:0:1 fd12::1 " +
    "::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101::1",
  forbidden:
    "169.254.169.254 169.254.0.1 fe80::1 FE80::1%eth0 fd00:ec2::254 100.100.100.200 168.63.129.16 224.0.0.1 " +
    "255.255.255.255 ff02::1 ::ffff:169.254.169.254 ::ffff:0:a9fe:a9fe 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: nonsense",
};

test.each(Object.entries(kinds))("%s addresses", (kind, addresses) => {
  expect(addresses.split(" ").filter((address) => classifyAddress(address) !== kind)).toEqual([]);
});

const names: Record<string, string[]> = {
  "public.test": ["8.8.8.8"],
  "mixed.test": ["8.8.8.8", "10.0.0.1"],
  "metadata.test": ["169.254.169.254"],
};

async function verdict(url: string, allowPrivate: boolean) {
  const resolve = async (host: string) => names[host] ?? Promise.reject(new Error("unknown name"));
  return checkAddress(url, { allowPrivate: () => allowPrivate, resolve }).then(
    () => "saved",
    (failure) => failure.details.reason ?? failure.code,
  );
}

test.each([
  ["https://public.test", false, "saved"],
  ["https://not-yet.test", false, "saved"],
  ["https://mixed.test", false, "PrivateAddress"],
  ["https://mixed.test", true, "saved"],
  ["https://metadata.test", false, "ForbiddenAddress"],
  ["http://2130706433/", false, "PrivateAddress"],
  ["http://0x7f.1/", false, "PrivateAddress"],
  ["http://[::ffff:169.254.169.254]/", true, "ForbiddenAddress"],
  ["file:///etc/passwd", true, "invalid_argument"],
])("saving %s, private allowed %p: %s", async (url, allowPrivate, expected) => {
  expect(await verdict(url, allowPrivate)).toBe(expected);
});

test("no name is looked up when private addresses are allowed anyway", async () => {
  const asked: string[] = [];
  await checkAddress("https://example.com", {
    allowPrivate: () => true,
    resolve: async (host) => [`${asked.push(host)}`],
  });
  expect(asked).toEqual([]);
});
