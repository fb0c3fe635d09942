import { serve } from "setmeet";

export const overWebRTC: string[] = (await serve(["pear"], new RTCPeerConnection().createDataChannel("setmeet"))).matches;
