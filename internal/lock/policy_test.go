package lock

import (
	"bytes"
	"testing"
	"time"
)

func at(d time.Duration) Time { return Time{Mono: d, Wall: d} }

func TestTimingOf(t *testing.T) {
	for lease, want := range map[time.Duration]Timing{
		800 * ms:         {200 * ms, 350 * ms, 160 * ms, 40 * ms, 100 * ms, time.Second, 25 * ms, 50 * ms},
		16 * time.Second: {4000 * ms, 7000 * ms, 3200 * ms, 800 * ms, 100 * ms, 4 * time.Second, 250 * ms, 500 * ms},
	} {
		if got := TimingOf(lease); got != want {
			t.Errorf("a lease of %v has %+v, want %+v", lease, got, want)
		}
	}
}

func TestAHolderThatHearsNothingRenewsDropsItsLinkIsWarnedAndLapses(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	holder := r.join(1)
	r.do(1, holder.Acquire)

	type outcome struct{ renews, dropsLink, warned, lost bool }
	for _, c := range []struct {
		now  time.Duration
		want outcome
	}{
		{ttl/4 - 1, outcome{}},
		{ttl / 4, outcome{renews: true}},
		{ttl * 7 / 16, outcome{}},
		{ttl*7/16 + 1, outcome{dropsLink: true}},
		{ttl / 2, outcome{renews: true, dropsLink: true}},
		{ttl*3/4 - 1, outcome{dropsLink: true}},
		{ttl * 3 / 4, outcome{renews: true, dropsLink: true, warned: true}},
		{ttl*19/20 - 1, outcome{dropsLink: true, warned: true}},
		{ttl * 19 / 20, outcome{dropsLink: true, warned: true, lost: true}},
	} {
		now := at(c.now)
		step := holder.Tick(now)
		got := outcome{len(step.Send) > 0, step.DropLink, holder.UntilWarning(now) <= 0, holder.Remaining(now) == 0}
		if got != c.want {
			t.Errorf("at %v: got %+v, want %+v", c.now, got, c.want)
		}
	}
}

func TestOnlyTheCoordinatorsLinkEndsASilence(t *testing.T) {
	request := (&message{kind: Request, to: 1, epoch: 1, member: 2}).packet().Data
	for _, c := range []struct {
		name      string
		act       func(*Member, Time)
		dropsLink bool
	}{
		{"a relayed packet", func(m *Member, now Time) { _, _ = m.Receive(now, request) }, false},
		{"a new link", func(m *Member, now Time) { m.Reconnected(now) }, false},
		{"a direct packet", func(m *Member, now Time) { _, _ = m.ReceiveDirect(now, request) }, true},
		{"a malformed packet", func(m *Member, now Time) { _, _ = m.Receive(now, nil) }, true},
		{"an early renewal", func(m *Member, now Time) { m.Renew(now) }, true},
	} {
		member := newRig(t, Record{}, CoordinatorConfig{}).join(1)
		c.act(member, at(ttl/4))
		if got := member.Tick(at(ttl / 2)).DropLink; got != c.dropsLink {
			t.Errorf("after %s, DropLink is %v", c.name, got)
		}
	}
}

func TestAnIdleMemberThatWakesLateLeavesOnItsLink(t *testing.T) {
	member, err := NewMember(at(0), MemberConfig{ID: 1, TTL: ttl, Idle: ttl / 4})
	if err != nil {
		t.Fatal(err)
	}
	step := member.Tick(at(ttl / 2))
	if step.DropLink || len(step.Send) != 1 || step.Send[0].Kind != Leave {
		t.Errorf("got %+v", step)
	}
}

func TestAHolderIsWarnedInTimeAfterASleepOrARestart(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	holder := r.join(1)
	r.do(1, holder.Acquire)
	if wake := holder.HolderWake(at(0)); wake != 100*ms {
		t.Errorf("the holder first reads the clocks at %v", wake)
	}
	if left := holder.UntilWarning(Time{Mono: 100 * ms, Wall: ttl * 3 / 4}); left != 0 {
		t.Errorf("after a sleep, the warning is %v away", left)
	}

	r.server = NewCoordinator(0, r.saves[0], CoordinatorConfig{})
	r.do(1, holder.Renew)
	now := at(ttl*3/4 - ms)
	if holder.Wake(now) != Never || holder.HolderWake(now) != ttl*3/4 {
		t.Errorf("after a restart, the member wakes at %v and the holder at %v", holder.Wake(now), holder.HolderWake(now))
	}
}

func TestWhatFollowsTheEndOfAMembership(t *testing.T) {
	lapsed := func(member *Member) *Member {
		member.Tick(at(ttl))
		return member
	}
	unanswered, err := NewMember(at(0), MemberConfig{ID: 1, TTL: ttl})
	if err != nil {
		t.Fatal(err)
	}
	full := newRig(t, Record{}, CoordinatorConfig{MaxMembers: 1})
	full.join(1)

	for _, c := range []struct {
		name         string
		member       *Member
		acknowledged bool
		refusal      string
	}{
		{"never answered", lapsed(unanswered), false, ""},
		{"admitted", lapsed(newRig(t, Record{}, CoordinatorConfig{}).join(1)), true, ""},
		{"restarting", newRig(t, Record{Lease: ttl}, CoordinatorConfig{}).join(1), true, ""},
		{"full", full.join(2), false, "the lock has all the members that it may have"},
		{"too long", newRig(t, Record{}, CoordinatorConfig{MaxTTL: ms}).join(1), false, "the server gives this lock no lease as long as 10s"},
	} {
		ended := c.member.Status().Ended
		if ended == 0 || c.member.Acknowledged() != c.acknowledged || ended.Refusal("10s") != c.refusal {
			t.Errorf("%s: reason %d, acknowledged %v, refusal %q", c.name, ended, c.member.Acknowledged(), ended.Refusal("10s"))
		}
	}
}

func TestLeavePacketIsWhatLeaveSends(t *testing.T) {
	sent := newRig(t, Record{}, CoordinatorConfig{}).join(1).Leave(at(0)).Send
	if len(sent) != 1 || !bytes.Equal(sent[0].Data, LeavePacket().Data) {
		t.Errorf("Leave sends %v", sent)
	}
}
