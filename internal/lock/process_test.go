package lock

import "time"

// A process is a user of the lock, with its driver and its clocks.
type process struct {
	w         *world
	name      int
	ttl, idle time.Duration
	direct    bool // it takes direct links
	handsBack bool // which a member of the first release does without handing tokens back

	rate           float64
	slept, wallSet time.Duration
	setBack        bool

	pausedUntil, cutUntil time.Duration

	id       ID
	member   *Member
	wake     time.Duration
	renewals int

	busy   bool    // from asking until it is out again
	trying bool    // in this turn
	holds  *Member // the member that let it in, which may have ended since
	turn   int     // outdates what was planned for an earlier one
}

func (w *world) spawn() {
	p := &process{w: w, name: len(w.processes), rate: w.rate(), ttl: pick(w, 600*ms, time.Second, 1500*ms), wallSet: w.upTo(time.Hour)}
	p.direct = w.chance(w.direct)
	p.handsBack = p.direct && (w.weather != stormy || w.chance(0.7))
	if w.weather != severed && w.weather != haunted {
		p.idle = pick(w, 0, 0, 100*ms, time.Second)
	}
	w.processes = append(w.processes, p)
	p.rest()
}

func (p *process) time() Time {
	t := scale(p.w.now, p.rate)
	return Time{Mono: t - p.slept, Wall: t + p.wallSet}
}

// later waits out any pause. What piled up meanwhile then runs in any order.
func (p *process) later(d time.Duration, do func()) {
	p.w.after(d, func() {
		if p.w.now < p.pausedUntil {
			p.later(p.pausedUntil-p.w.now+p.w.upTo(ms), do)
			return
		}
		do()
	})
}

func (p *process) plan(d time.Duration, do func()) {
	turn := p.turn
	p.later(d, func() {
		if p.turn == turn {
			do()
		}
	})
}

// A sleep is a pause that the monotonic clock misses. No lease can survive both
// clocks failing, so a process either sleeps or has its wall clock set back.
func (p *process) pause(d time.Duration, sleep bool) {
	if p.w.now < p.pausedUntil {
		return
	}
	if p.pausedUntil = p.w.now + d; sleep && !p.setBack {
		p.slept += scale(d, p.rate)
	}
}

func (p *process) setWallClock(by time.Duration) {
	if by > 0 || p.slept == 0 {
		p.wallSet, p.setBack = p.wallSet+by, p.setBack || by < 0
	}
}

func (p *process) cut(d time.Duration) {
	p.cutUntil = p.w.now + d
	p.later(d, func() {
		if p.member != nil {
			p.follow(p.member.Reconnected(p.time()))
		}
	})
}

func (p *process) crash() {
	p.member = nil
	p.rest()
}

// rest ends a turn, and plans the next while there is time.
func (p *process) rest() {
	w := p.w
	p.busy, p.holds = false, nil
	if p.turn++; w.now > w.heals+time.Second {
		return
	}
	p.plan(w.upTo(pick(w, ms, 100*ms, time.Second)), func() {
		p.busy, p.trying = true, w.chance(0.2)
		switch {
		case p.trying && w.weather == calm:
			p.plan(500*ms, func() { w.fail("slow try: process %d has no answer", p.name) })
		case w.now < w.heals && w.chance(0.2):
			p.plan(w.upTo(200*ms), p.release)
		}
		p.ask()
	})
}

func (p *process) ask() {
	if p.member == nil {
		p.id, p.w.owners, p.wake = ID(len(p.w.owners)), append(p.w.owners, p), Never
		p.member, _ = NewMember(p.time(), MemberConfig{ID: p.id, TTL: p.ttl, Idle: p.idle, Direct: p.handsBack})
		p.member.rules = allRules &^ p.w.flaw.broken
		p.member.counterFull = p.w.counterFull
	}
	if p.trying {
		p.follow(p.member.Try(p.time()))
	} else {
		p.follow(p.member.Acquire(p.time()))
	}
}

func (p *process) release() {
	if p.rest(); p.member != nil {
		p.follow(p.member.Release(p.time()))
	}
	if p.member != nil && p.w.weather == stormy && p.w.chance(0.1) {
		p.follow(p.member.Leave(p.time()))
	}
}

func (p *process) receive(packet Packet, via func(*Member, Time, []byte) (Step, error)) {
	if p.w.now < p.pausedUntil {
		p.later(0, func() { p.receive(packet, via) })
	} else if p.member != nil && p.id == packet.To {
		step, err := via(p.member, p.time(), packet.Data)
		if err != nil {
			p.w.fail("malformed: %v", err)
		}
		p.follow(step)
	}
}

// follow is the member's driver.
func (p *process) follow(step Step) {
	w, member := p.w, p.member
	for _, packet := range step.Send {
		w.carry(p, packet)
	}
	switch step.Event {
	case Granted:
		p.enter(step.Fence)
	case Refused:
		if !p.trying {
			w.fail("refusal: process %d did not try", p.name)
		}
		p.rest()
	case Ended:
		if w.weather != stormy && member.Status().Ended != Left {
			w.fail("lapse: process %d lost its lease to one lost renewal", p.name)
		}
		if p.member = nil; p.busy && p.holds == nil {
			p.plan(member.RetryAfter()+w.upTo(20*ms), p.ask)
		}
	}
	if now, wake := p.time(), member.Wake(p.time()); p.member == member && wake < p.wake {
		p.wake = wake
		p.later(max(0, scale(wake-now.Mono, 1/p.rate))+time.Microsecond, func() {
			if p.member == member && p.wake == wake {
				p.wake = Never
				p.follow(member.Tick(p.time()))
			}
		})
	}
}

// enter checks safety. A holder counts for as long as its own clocks give it,
// even if it is paused or has been told that its membership has ended.
func (p *process) enter(fence Fence) {
	w := p.w
	for _, other := range w.processes {
		if other.holds != nil && other.holds.Remaining(other.time()) > 0 {
			w.fail("overlap: process %d enters beside %d", p.name, other.name)
		}
	}
	if fence <= w.fence {
		w.fail("fence: %#x follows %#x", fence, w.fence)
	}
	if !p.busy {
		w.fail("grant: process %d did not ask", p.name)
	}
	w.fence, w.grants, p.holds, p.turn = fence, w.grants+1, p.member, p.turn+1
	stay := pick(w, ms, 20*ms, 20*ms, 100*ms)
	if w.now < w.heals && w.weather != severed && w.chance(0.08) {
		stay = 3 * time.Second
	}
	p.plan(w.upTo(stay), p.release)
}
