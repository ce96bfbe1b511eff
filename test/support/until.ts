/** Waits for `probe` to give something, without throwing, and returns that. */
export async function until<Value>(probe: () => Value | Promise<Value>) {
  for (const deadline = Date.now() + 20_000; ; await Bun.sleep(25)) {
    try {
      const value = await probe();
      if (value) return value;
      throw new Error(`This never came true: ${probe}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
