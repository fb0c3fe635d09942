package intersect

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// FuzzSession has one side of a scenario face any bytes at all.
func FuzzSession(f *testing.F) {
	parties := make([][2]party, len(scenarios))
	for i, c := range scenarios {
		parties[i][plan.Client], parties[i][plan.Server] = c.parties(f)
		sent, _ := c.record(f)
		for side, said := range sent {
			f.Add(uint8(i), uint8(1-side), said)
		}
	}
	f.Fuzz(func(t *testing.T, scenario, side uint8, said []byte) {
		i := int(scenario) % len(scenarios)
		m := scenarios[i].session(parties[i][plan.Client], parties[i][plan.Server], plan.Choose).machines[side%2]
		// A script's later moves are legal only after the answers that it expects.
		scripted := m.choose
		m.choose = func(b *plan.Belief, p *plan.Prices, o plan.Options) plan.Move {
			if move := scripted(b, p, o); isLegal(move, m.count(), o) {
				return move
			}
			return plan.Move{}
		}
		if result, err := m.face(t, said); (result == nil) == (err == nil) {
			t.Errorf("got %v, %v", result, err)
		}
	})
}

// A shortBuffer refuses a very long message, as a peer that stops reading would. The paper's
// tables follow the size that a server declares, and gigabytes of them would stall the fuzzer.
type shortBuffer struct{ *bytes.Buffer }

func (b shortBuffer) Write(p []byte) (int, error) {
	if b.Len() > 1<<20 {
		return 0, io.ErrShortBuffer
	}
	return b.Buffer.Write(p)
}

// damage changes a few bytes of one message in a session of random moves, and
// so reaches states that a recorded peer never would. One side may be the real
// planner, which must cope with whatever it then comes to believe.
func damage(t *testing.T, seed uint64, message, offset uint8, patch []byte) error {
	rng := rand.New(rand.NewPCG(seed, 3))
	mine, theirs, common := randomSizes(rng, 8)
	client, server := generate(t, mine, theirs, common, seed)
	options := links[rng.IntN(len(links))].Options
	if seed%5 == 4 {
		options.Method, options.Paper.Stop = Paper, Stop(seed%3)
	}
	s := newSession(client, server, options, seed)
	for side, m := range s.machines {
		m.out = wire.NewWriter(shortBuffer{&s.stream})
		if seed%16 != uint64(side) {
			m.chaos(rng)
		}
	}
	s.tamper = func(f *flight) {
		if kind, payload, err := wire.ReadFrame(bytes.NewReader(f.bytes), nil); err == nil && kind == wire.Last && len(s.flights) == int(message) {
			at := int(offset) % len(payload)
			f.bytes = say(string(payload[:at]), string(patch), string(payload[min(at+1, len(payload)):]))
		}
	}
	err := s.run()
	for side, m := range s.machines {
		if m.messages > messagesMax+1 || m.count() > m.set.Len() || m.proven && s.errs[side] == nil && m.count() > m.peer.count {
			t.Fatalf("seed %d: the %s has %d candidates after %d messages\n%v", seed, sideNames[side], m.count(), m.messages, s)
		}
	}
	return err
}

func FuzzDamagedMessage(f *testing.F) {
	f.Add(uint64(1), uint8(1), uint8(10), []byte{0xff, 0xff, 0xff, 0xff, 0x03})
	f.Add(uint64(2), uint8(3), uint8(2), []byte{})
	f.Add(uint64(16), uint8(2), uint8(0), []byte{1})
	f.Add(uint64(44), uint8(0), uint8(10), []byte{0xff, 0xff, 0xff, 0xff, 0x03})
	f.Fuzz(func(t *testing.T, seed uint64, message, offset uint8, patch []byte) {
		_ = damage(t, seed, message%16, offset, patch) // a changed filter may pass for a true one
	})
}

func TestDamagedMessages(t *testing.T) {
	t.Parallel()
	seeds, refused := trials(2000), uint64(0)
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 4))
		if damage(t, seed, uint8(rng.IntN(6)), uint8(rng.IntN(24)), []byte{byte(rng.Uint32() >> (24 + rng.IntN(8)))}) != nil {
			refused++
		}
	}
	if refused < seeds/10 {
		t.Errorf("only %d of %d damaged sessions ended in an error", refused, seeds)
	}
}
