// This file is only compiled. Each expected error shows that a type is more than "any".

import { describeRoom, intersect, invite, lock, type Options, SetmeetError, serve } from "setmeet";

const url = "http://127.0.0.1:8080/v1/sets/fruit";
const options: Options = { keyRules: { key: ["last", "first"], ignoreCase: true }, onProgress: ({ fraction }) => fraction };

export const texts: string[] = (await intersect(["pear"], url, options)).matches;
export const bytes: Uint8Array[] | undefined = (await intersect([new Uint8Array(1)], url, { onlyTheirs: true })).onlyTheirs;
export const blob: Blob = (await intersect(new Blob(), url, { blobs: true })).rest;
export const common: number = (await serve(["pear"], new MessageChannel().port1)).stats.common;
export const streamed: string[] = (await serve(["pear"], new TransformStream<Uint8Array, Uint8Array>())).rest;
export const link: string = (await invite(["pear"], url)).url;
export const shares: boolean = (await describeRoom(link)).shares_keys;
export const fence: string = await lock(url, { ttl: 1000 }, (grant) => grant.fence);
export const lineOf = (error: unknown): number | undefined => (error instanceof SetmeetError ? error.problem?.line : undefined);

// @ts-expect-error There is no such method.
await intersect(["pear"], url, { method: "fast" });
// @ts-expect-error There is no such rule.
await intersect(["pear"], url, { keyRules: { ignoreSpace: true } });
// @ts-expect-error A number is no key.
await intersect([1], url);
// @ts-expect-error A URL is no channel.
await serve(["pear"], url);
// @ts-expect-error There is no such code.
export const isOdd = (error: SetmeetError) => error.code === "odd";
