import { intersect, invite, lock, serve } from "setmeet";

/** Runs each main flow once, and returns what each found. The server has the set "fruit". */
globalThis.runFlows = async (server) => {
  const token = "t";
  const stored = await intersect(new File(["plum\nfig\n"], "a.txt"), `${server}/v1/sets/fruit`, { token });

  const { port1, port2 } = new MessageChannel();
  const [, direct] = await Promise.all([
    serve(["lime", "pear"], port1, { shareKeys: true }),
    intersect(["pear", "plum"], port2, { onlyTheirs: true }),
  ]);
  port1.close();

  const { url, result } = await invite(["date", "kiwi"], server, { token });
  const [host] = await Promise.all([result, intersect(["kiwi"], url)]);

  const held = await lock(`${server}/v1/locks/app`, { token }, () => "held");
  return [stored.matches, direct.matches, direct.onlyTheirs, host.matches, held].join(" ");
};
