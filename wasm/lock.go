//go:build js && wasm

package main

import (
	"strconv"
	"syscall/js"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// members holds the lock's machines, by handles of the host's choosing.
type members map[int]*lock.Member

// runLock hands the host a function that steps the machines.
// frontend/static/peer/machine.js describes its argument and its results.
func runLock(h *host) error {
	all := members{}
	answer := js.FuncOf(func(_ js.Value, args []js.Value) any {
		result, err := all.answer(args[0])
		if err != nil {
			return map[string]any{"error": err.Error()}
		}
		return result
	})
	h.Call("end", answer)
	return nil
}

func (all members) answer(call js.Value) (map[string]any, error) {
	op := call.Get("op").String()
	if op == "policy" {
		return describePolicy(durationOf(call.Get("ttl"))), nil
	}

	handle := call.Get("handle").Int()
	now := lock.Time{Mono: durationOf(call.Get("mono")), Wall: durationOf(call.Get("wall"))}
	if op == "join" {
		config := lock.MemberConfig{ID: lock.ID(call.Get("id").Int()), TTL: durationOf(call.Get("ttl"))}
		member, err := lock.NewMember(now, config)
		if err != nil {
			return nil, err
		}
		all[handle] = member
	}
	member := all[handle]
	if op == "drop" || member == nil {
		delete(all, handle)
		return map[string]any{}, nil
	}

	step, err := stepMember(member, now, op, call)
	if err != nil {
		return nil, err
	}
	result := describeStep(member, now, step)
	if reason := member.Status().Ended; reason != 0 {
		result["ended"] = map[string]any{
			"refusal":    reason.Refusal(js.Global().Call("String", call.Get("ttl")).String() + " ms"),
			"retryAfter": member.RejoinAfter().Milliseconds(),
		}
	}
	return result, nil
}

func stepMember(member *lock.Member, now lock.Time, op string, call js.Value) (lock.Step, error) {
	switch op {
	case "receive":
		packet := make([]byte, lock.MaxPacket+1) // The extra byte makes a longer packet malformed.
		length := js.CopyBytesToGo(packet, call.Get("packet"))
		return member.Receive(now, packet[:length])
	case "acquire":
		return member.Acquire(now), nil
	case "release":
		return member.Release(now), nil
	case "lost":
		return member.Lost(now), nil
	case "reconnected":
		return member.Reconnected(now), nil
	default: // This is "tick" or "join": a new member's first Tick asks to join.
		return member.Tick(now), nil
	}
}

// describePolicy returns what the page needs at moments when it cannot ask a machine.
func describePolicy(ttl time.Duration) map[string]any {
	timing := lock.TimingOf(ttl)
	return map[string]any{
		"clockCheckEvery": timing.ClockCheckEvery.Milliseconds(),
		"reconnectMax":    timing.ReconnectMax.Milliseconds(),
		"retryPauseMin":   timing.RetryPauseMin.Milliseconds(),
		"retryPauseMax":   timing.RetryPauseMax.Milliseconds(),
		"leavePacket":     toJS(lock.LeavePacket().Data),
	}
}

func describeStep(member *lock.Member, now lock.Time, step lock.Step) map[string]any {
	send := []any{}
	toMembers := 0
	for _, packet := range step.Send {
		send = append(send, toJS(packet.Data))
		if packet.Kind.AmongMembers() {
			toMembers++
		}
	}
	untilTick := member.Wake(now) - now.Mono
	status := member.Status()
	result := map[string]any{
		"send":         send,
		"toMembers":    toMembers,
		"dropLink":     step.DropLink,
		"acknowledged": member.Acknowledged(),
		"remaining":    member.Remaining(now).Milliseconds(),
		"untilWarning": member.UntilWarning(now).Milliseconds(),
		"untilTick":    untilTick.Milliseconds() + 1, // It is rounded up, so that the timer is never early.
		"view": map[string]any{
			"inside":  status.State == lock.Inside,
			"waiting": status.State == lock.Waiting,
			"token":   status.Token,
			"last":    uint64(status.Last),
			"next":    uint64(status.Next),
		},
	}
	if step.Event == lock.Granted {
		// A JavaScript number cannot hold 64 bits.
		result["fence"] = strconv.FormatUint(uint64(step.Fence), 10)
	}
	return result
}

func durationOf(milliseconds js.Value) time.Duration {
	return time.Duration(milliseconds.Float() * float64(time.Millisecond))
}
