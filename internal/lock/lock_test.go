package lock

import (
	"slices"
	"testing"
	"time"
)

const ttl = 10 * time.Second

// A rig is the thinnest driver: a relay that loses nothing and takes no time.
type rig struct {
	tb      testing.TB
	now     Time
	server  *Coordinator
	saves   []Record
	members map[ID]*Member
	fences  map[ID]Fence
	sent    []Kind // by members
}

func newRig(tb testing.TB, saved Record, config CoordinatorConfig) *rig {
	return &rig{tb: tb, server: NewCoordinator(0, saved, config), members: map[ID]*Member{}, fences: map[ID]Fence{}}
}

func (r *rig) check(err error) {
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) join(id ID) *Member {
	member, err := NewMember(r.now, MemberConfig{ID: id, TTL: ttl})
	r.check(err)
	r.members[id] = member
	r.do(id, member.Tick)
	return member
}

func (r *rig) do(id ID, act func(Time) Step) { r.follow(id, act(r.now)) }

func (r *rig) follow(id ID, step Step) {
	if step.Event == Granted {
		r.fences[id] = step.Fence
	}
	for _, packet := range slices.Clone(step.Send) {
		r.sent = append(r.sent, packet.Kind)
		orders, err := r.server.Receive(r.now.Mono, id, packet.Data)
		r.check(err)
		r.obey(orders)
	}
}

func (r *rig) obey(orders Orders) {
	if orders.Save != nil {
		r.saves = append(r.saves, *orders.Save)
	}
	for _, packet := range slices.Clone(orders.Send) {
		step, err := r.members[packet.To].Receive(r.now, packet.Data)
		r.check(err)
		r.follow(packet.To, step)
	}
}

func (r *rig) pass(d time.Duration) {
	r.now = Time{r.now.Mono + d, r.now.Wall + d}
	r.obey(r.server.Tick(r.now.Mono))
}

func (r *rig) expect(states ...State) {
	r.tb.Helper()
	for i, want := range states {
		if got := r.members[ID(i+1)].Status(); got.State != want {
			r.tb.Fatalf("member %d: %+v, want state %d", i+1, got, want)
		}
	}
}

func TestJoiningAndHandingOverNeedNoReset(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	a, b := r.join(1), r.join(2)
	r.do(1, a.Acquire)
	r.do(2, b.Acquire)
	if got, want := a.Status(), (MemberStatus{State: Inside, Epoch: 1, Token: true, Last: 2, Next: 2}); got != want {
		t.Errorf("got %+v", got)
	}
	r.do(1, a.Release)
	r.expect(Idle, Inside)
	if !slices.Equal(r.sent, []Kind{Join, Join, Request, Token}) || r.fences[2] != 1<<24+2 {
		t.Errorf("sent %v, fence %#x", r.sent, r.fences[2])
	}
}

func TestReentrySendsAndAllocatesNothing(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	member := r.join(1)
	var fence Fence
	if allocations := testing.AllocsPerRun(100, func() {
		step := member.Acquire(r.now)
		if step.Event != Granted || step.Fence <= fence || len(step.Send)+len(member.Release(r.now).Send) > 0 {
			t.Fatalf("got %+v", step)
		}
		fence = step.Fence
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// The counter fills every 16 million entries, so the loop also pays for those resets.
func BenchmarkReentry(b *testing.B) {
	r := newRig(b, Record{}, CoordinatorConfig{})
	member := r.join(1)
	b.ReportAllocs()
	for b.Loop() {
		if step := member.Acquire(r.now); step.Event != Granted {
			r.follow(1, step)
			r.expect(Inside)
		}
		member.Release(r.now)
	}
}

func BenchmarkRelayedHandOver(b *testing.B) {
	r := newRig(b, Record{}, CoordinatorConfig{})
	r.join(1)
	r.join(2)
	for id := ID(2); b.Loop(); id = 3 - id {
		r.do(id, r.members[id].Acquire)
		r.do(id, r.members[id].Release)
		r.sent = r.sent[:0]
	}
}

func TestTryIsRefusedOnlyWhileTheLockIsTaken(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	a, b, c := r.join(1), r.join(2), r.join(3)
	r.do(1, a.Acquire)
	r.do(2, b.Try)
	if step := b.Try(r.now); step.Event != Refused || len(step.Send) > 0 {
		t.Errorf("a second try gave %+v", step)
	}
	r.do(3, c.Acquire)
	r.expect(Inside, Idle, Waiting)
	r.do(1, a.Release)
	r.expect(Idle, Idle, Inside)
	r.do(3, c.Release)
	r.do(2, b.Try)
	r.expect(Idle, Inside, Idle)
}

func TestCancelledWaiterMayTakeItsPlaceBack(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	a, b, c := r.join(1), r.join(2), r.join(3)
	r.do(1, a.Acquire)
	r.do(2, b.Acquire)
	r.do(3, c.Acquire)
	r.do(2, b.Release)
	r.do(2, b.Acquire)
	r.do(1, a.Release)
	r.expect(Idle, Inside, Waiting)
}

func TestHolderOutlivesResets(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	a, b, c := r.join(1), r.join(2), r.join(3)
	r.do(2, b.Acquire)
	r.do(1, a.Acquire)
	r.do(3, c.Leave)
	r.obey(r.server.Lost(r.now.Mono, 1))
	r.expect(Waiting, Inside)
	r.do(2, b.Release)
	if got := r.server.Status(); got.Epoch != 3 || got.Frozen || !slices.Equal(got.Members, []ID{1, 2}) || r.fences[1] != 3<<24+1 {
		t.Errorf("got %+v, fence %#x", got, r.fences[1])
	}
}

func TestReconnectingEndsAFreezeAtOnce(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	a, b := r.join(1), r.join(2)
	orders := r.server.Lost(r.now.Mono, 1)
	r.obey(Orders{Send: slices.DeleteFunc(orders.Send, func(p Packet) bool { return p.To == 1 })})
	r.do(2, b.Acquire)
	r.expect(Idle, Waiting)
	r.do(1, a.Reconnected)
	r.expect(Idle, Inside)
}

func TestFiftyOneShotMembersEachEnterOnce(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	for id := ID(1); id <= 50; id++ {
		r.do(id, r.join(id).Acquire)
		r.pass(time.Millisecond)
	}
	for id := ID(1); id <= 50; id++ {
		if r.members[id].Status().State != Inside || len(r.fences) != int(id) || r.fences[id] <= r.fences[id-1] {
			t.Fatalf("turn %d: %v", id, r.fences)
		}
		r.do(id, r.members[id].Leave)
	}
	if len(r.saves) != 1 {
		t.Errorf("saved %v", r.saves)
	}
}

func TestALeaseLeavesTheRecordSoonAfterItsMember(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	long, err := NewMember(r.now, MemberConfig{ID: 1, TTL: time.Hour})
	r.check(err)
	r.members[1] = long
	r.do(1, long.Tick)
	r.pass(0)
	if r.do(1, long.Leave); r.server.Wake() != leaseKeptMax {
		t.Fatalf("wake at %v", r.server.Wake())
	}
	if r.pass(leaseKeptMax); len(r.saves) != 2 || r.saves[1].Lease != 0 {
		t.Errorf("saved %v", r.saves)
	}
}

func TestRestartWaitsOnlyForLeasesThatMayRun(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	holder := r.join(1)
	r.do(1, holder.Acquire)
	r.server = NewCoordinator(0, r.saves[0], CoordinatorConfig{})
	r.pass(ttl / 4)
	r.do(1, holder.Tick)
	if holder.Status().Ended != Unknown || holder.Remaining(r.now) != ttl*7/10 {
		t.Errorf("the holder has %+v, and %v left", holder.Status(), holder.Remaining(r.now))
	}
	early := r.join(2)
	if early.Status().Ended != Restarting || early.RetryAfter() != ttl*3/4 {
		t.Errorf("a joiner has %+v, and waits %v", early.Status(), early.RetryAfter())
	}
	r.pass(early.RetryAfter())
	r.do(3, r.join(3).Acquire)
	r.do(3, r.members[3].Leave)
	r.pass(ttl)
	if last := r.saves[len(r.saves)-1]; r.fences[3] != 1025<<24+1 || last != (Record{Epoch: 1025}) || r.server.Wake() != Never {
		t.Errorf("fence %#x, saved %v, wake at %v", r.fences[3], r.saves, r.server.Wake())
	}
}

func TestLimits(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{MaxMembers: 1})
	if r.join(1); r.join(2).Status().Ended != Full {
		t.Error("a full lock admits a member")
	}
	if newRig(t, Record{}, CoordinatorConfig{MaxTTL: ttl - 1}).join(1).Status().Ended != TooLong {
		t.Error("too long a lease is given")
	}
	for _, config := range []MemberConfig{{TTL: ttl}, {ID: 1, TTL: MinTTL - 1}, {ID: 1, TTL: MaxTTL + 1}} {
		if _, err := NewMember(Time{}, config); err == nil {
			t.Errorf("%+v passes", config)
		}
	}
}

func TestFencesNeverWrapRound(t *testing.T) {
	r := newRig(t, Record{Epoch: maxEpoch - 1}, CoordinatorConfig{})
	r.do(1, r.join(1).Acquire)
	r.do(2, r.join(2).Acquire)
	r.do(1, r.members[1].Leave)
	r.do(2, r.members[2].Leave)
	r.do(3, r.join(3).Acquire)
	if len(r.fences) != 1 || r.fences[1] != maxEpoch<<24+1 {
		t.Errorf("got %#x", r.fences)
	}
}

func TestOnlyTheCoordinatorSpeaksForItself(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	r.join(1)
	member := r.join(2)
	install := (&message{kind: Install, epoch: 9, member: 2}).packet().Data
	_, direct := member.ReceiveDirect(r.now, install)
	_, relayed := r.server.Receive(0, 1, install)
	_, astray := member.Receive(r.now, (&message{kind: Token, to: 1, epoch: 1}).packet().Data)
	if direct == nil || relayed == nil || astray == nil || member.Status().Token {
		t.Errorf("got %v, %v, %v", direct, relayed, astray)
	}
	if orders, _ := r.server.Receive(0, 7, (&message{kind: Token, to: 2, epoch: 1}).packet().Data); len(orders.Send) > 0 {
		t.Error("a stranger's packet is relayed")
	}
}

func TestEndingEveryMembershipOpensTheLock(t *testing.T) {
	r := newRig(t, Record{Epoch: 5, Lease: time.Hour}, CoordinatorConfig{})
	early := r.join(1)
	if early.RetryAfter() != time.Hour || early.RejoinAfter() != rejoinPauseMax {
		t.Errorf("the lock opens in %v, and the waiter is back in %v", early.RetryAfter(), early.RejoinAfter())
	}
	r.obey(r.server.EndAll(r.now.Mono))

	holder := r.join(2)
	r.do(2, holder.Acquire)
	r.follow(2, holder.Revoke())
	r.obey(r.server.EndAll(r.now.Mono))
	if last := r.saves[len(r.saves)-1]; last.Lease != 0 || last.Epoch < 6 || holder.Remaining(r.now) != 0 {
		t.Errorf("the record is %+v, and the holder has %v left", last, holder.Remaining(r.now))
	}

	r.do(3, r.join(3).Acquire)
	if r.fences[2].Epoch() != 6 || r.fences[3].Epoch() != 7 {
		t.Errorf("the fences are %#x", r.fences)
	}
}

func TestAHolderWhoseReportIsLostStillHandsTheTokenBack(t *testing.T) {
	r := newRig(t, Record{}, CoordinatorConfig{})
	holder := r.join(1)
	holder.config.Direct = true
	r.join(2) // It dies, and is not known to lack direct links.
	r.do(1, holder.Acquire)
	freezes := r.server.Lost(r.now.Mono, 2).Send
	_, err := holder.Receive(r.now, freezes[0].Data) // Its answer goes nowhere.
	r.check(err)
	r.do(1, holder.Release)
	r.do(1, holder.Reconnected)
	r.do(1, holder.Acquire)
	r.expect(Waiting)
	r.pass(reportPatience)
	r.expect(Inside)
}
