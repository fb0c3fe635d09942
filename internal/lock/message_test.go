package lock

import (
	"bytes"
	"encoding/hex"
	"testing"
)

// These bytes are the protocol: peers of different versions must agree on them.
var encodings = map[string]message{
	"1102ac0203": {kind: Request, flags: flagTry, to: 2, epoch: 300, member: 3},
	"02030507":   {kind: Token, to: 3, epoch: 5, counter: 7},
	"030305":     {kind: Busy, to: 3, epoch: 5},
	"0401904e":   {kind: Join, serial: 1, millis: 10_000},
	"350205":     {kind: Renew, flags: flagFrozen | flagReset, serial: 2, epoch: 5},
	"260509":     {kind: Report, flags: flagWaiting, epoch: 5, millis: 9},
	"07":         {kind: Leave},
	"0802":       {kind: Lease, serial: 2},
	"0905":       {kind: Freeze, epoch: 5},
	"0a0503":     {kind: Install, epoch: 5, member: 3},
	"0b0464":     {kind: End, reason: uint64(Restarting), millis: 100},
}

func TestEncodings(t *testing.T) {
	for text, want := range encodings {
		data := want.packet().Data
		var got message
		if err := got.decode(data); err != nil || got != want || hex.EncodeToString(data) != text {
			t.Errorf("%+v became %x and %+v, %v", want, data, got, err)
		}
		if new(message).decode(data[:len(data)-1]) == nil || new(message).decode(append(data, 0)) == nil {
			t.Errorf("%s passes with a byte less or more", text)
		}
	}
}

func TestDecodeRejects(t *testing.T) {
	for name, text := range map[string]string{
		"no kind": "00", "a later kind": "0c", "a stray flag": "17", "epoch zero": "0900", "member zero": "0a0500",
		"too high an epoch": "09808080808020", "too high a counter": "02030580808008", "too short a lease": "040101",
		"a padded number": "088100", "a number of 65 bits": "08ffffffffffffffffff02", "a member's own reason": "0b0100",
	} {
		if data, _ := hex.DecodeString(text); new(message).decode(data) == nil {
			t.Errorf("%s passes", name)
		}
	}
}

// Whatever decodes has one encoding, and no sequence of packets upsets a machine.
func FuzzPackets(f *testing.F) {
	for text := range encodings {
		data, _ := hex.DecodeString(text)
		f.Add(bytes.Join([][]byte{data, {0x09, 2}, data, {0x0a, 2, 1}, data}, []byte{0xfe}))
	}
	f.Fuzz(func(t *testing.T, packets []byte) {
		r := newRig(t, Record{}, CoordinatorConfig{})
		member := r.join(2)
		r.do(2, member.Acquire)
		for data := range bytes.SplitSeq(packets, []byte{0xfe}) {
			var in message
			if in.decode(data) == nil && (len(data) > MaxPacket || !bytes.Equal(in.packet().Data, data)) {
				t.Errorf("%x decodes as %+v", data, in)
			}
			_, _ = member.Receive(r.now, data)
			_, _ = r.server.Receive(r.now.Mono, ID(1+len(data)%2), data)
		}
	})
}
