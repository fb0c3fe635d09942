//go:build js && wasm

package main

import (
	"strconv"
	"syscall/js"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// members are the lock's machines, by handles of the host's choosing.
type members map[int]*lock.Member

// runLock hands the host a function that steps them. frontend/static/peer/machine.js
// describes its argument and its result.
func runLock(h *host) error {
	all := members{}
	h.Call("end", js.FuncOf(func(_ js.Value, args []js.Value) any {
		result, err := all.step(args[0])
		if err != nil {
			return map[string]any{"error": err.Error()}
		}
		return result
	}))
	return nil
}

func (all members) step(call js.Value) (result map[string]any, err error) {
	span := func(name string) time.Duration { return time.Duration(call.Get(name).Float() * 1e6) }
	handle, now := call.Get("handle").Int(), lock.Time{Mono: span("mono"), Wall: span("wall")}
	m, step := all[handle], lock.Step{}
	switch op := call.Get("op").String(); {
	case op == "join":
		if m, err = lock.NewMember(now, lock.MemberConfig{ID: lock.ID(call.Get("id").Int()), TTL: span("ttl")}); err == nil {
			all[handle], step = m, m.Tick(now)
		}
	case op == "drop" || m == nil:
		delete(all, handle)
		return map[string]any{}, nil
	case op == "receive":
		packet := make([]byte, lock.MaxPacket+1) // so that a longer one is malformed
		step, err = m.Receive(now, packet[:js.CopyBytesToGo(packet, call.Get("packet"))])
	case op == "acquire":
		step = m.Acquire(now)
	case op == "release":
		step = m.Release(now)
	case op == "lost":
		step = m.Lost(now)
	case op == "reconnected":
		step = m.Reconnected(now)
	default:
		step = m.Tick(now)
	}
	if err != nil {
		return nil, err
	}
	return describeStep(m, now, step), nil
}

func describeStep(m *lock.Member, now lock.Time, step lock.Step) map[string]any {
	send, passed, status := []any{}, 0, m.Status()
	for _, packet := range step.Send {
		if send = append(send, toJS(packet.Data)); packet.Kind.AmongMembers() {
			passed++
		}
	}
	result := map[string]any{
		"send": send, "passed": passed, "ended": int(status.Ended), "retryAfter": m.RetryAfter().Milliseconds(),
		"remaining": m.Remaining(now).Milliseconds(), "wake": (m.Wake(now) - now.Mono).Milliseconds() + 1,
		"view": map[string]any{
			"inside": status.State == lock.Inside, "waiting": status.State == lock.Waiting,
			"token": status.Token, "last": uint64(status.Last), "next": uint64(status.Next),
		},
	}
	if step.Event == lock.Granted {
		result["fence"] = strconv.FormatUint(uint64(step.Fence), 10)
	}
	return result
}
