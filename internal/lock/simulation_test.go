package lock

import (
	"flag"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the simulator's first seed")
	runs      = flag.Uint64("runs", 4000, "how many seeds the simulator runs; a tenth of it under -short")
)

func TestSimulation(t *testing.T) {
	t.Parallel()
	n, grants := *runs, 0
	if testing.Short() {
		n = max(1, n/10)
	}
	for seed := *firstSeed; seed < *firstSeed+n; seed++ {
		w := simulate(seed, flaw{})
		if w.violation != "" {
			t.Fatalf("%s\nrepeat with: go test ./internal/lock -run 'TestSimulation$' -seed %d -runs 1", w.violation, seed)
		}
		grants += w.grants
	}
	if t.Logf("%d runs, %d grants", n, grants); n > 100 && grants < 20*int(n) {
		t.Error("the runs do too little to mean anything")
	}
}

func TestSimulationRepeats(t *testing.T) {
	for seed := range uint64(20) {
		if a, b := simulate(seed, flaw{}), simulate(seed, flaw{}); a.now != b.now || a.fence != b.fence || a.grants != b.grants {
			t.Errorf("seed %d gave two runs", seed)
		}
	}
}

func TestSimulationCatchesEachBrokenRule(t *testing.T) {
	t.Parallel()
	var covered rules
	for _, c := range []struct {
		name string
		flaw flaw
		want string
	}{
		{"a lease runs from its sending", flaw{rules: leaseFromSending}, "overlap"},
		{"a lease has a margin", flaw{rules: driftMargin}, "overlap"},
		{"the monotonic clock counts", flaw{rules: watchMonotonic}, "overlap"},
		{"the wall clock counts", flaw{rules: watchWall}, "overlap"},
		{"a cached entry checks the lease", flaw{rules: checkBeforeCachedEntry}, "overlap"},
		{"a paused waiter checks the lease", flaw{rules: checkBeforeReceiving}, "overlap"},
		{"a closed socket is no release", flaw{closeIsRelease: true}, "overlap"},
		{"a renewal may be lost", flaw{rules: renewOften}, "lapse"},
		{"a joiner points at the root", flaw{rules: joinAtRoot}, "overlap"},
		{"a leave resets", flaw{rules: resetOnLeave}, "stall"},
		{"an expiry resets", flaw{rules: resetOnExpiry}, "stall"},
		{"the relay's loss resets", flaw{rules: resetOnRelayLoss}, "stall"},
		{"a member's loss resets", flaw{rules: resetOnMemberLoss}, "stall"},
		{"a freeze drops the token", flaw{rules: freezeDropsToken}, "overlap"},
		{"every report is awaited", flaw{rules: awaitEveryReport}, "overlap"},
		{"the one inside is the root", flaw{rules: rootIsInside}, "overlap"},
		{"else the oldest waiter is", flaw{rules: rootIsOldest}, "stall"},
		{"waiters ask again", flaw{rules: askAgain}, "stall"},
		{"a lost freeze is repeated", flaw{rules: repeatFreeze}, "stall"},
		{"a lost install is repeated", flaw{rules: repeatInstall}, "stall"},
		{"old epochs are dropped", flaw{rules: dropOldEpochs}, "overlap"},
		{"later epochs wait", flaw{rules: keepLaterEpochs}, "stall"},
		{"the counter rides in the token", flaw{rules: counterRidesInToken}, "fence"},
		{"a full counter admits no one", flaw{rules: stopAtFullCounter}, "fence"},
		{"a full counter resets", flaw{rules: resetOnFullCounter}, "stall"},
		{"epochs are saved", flaw{rules: saveEpochs}, "fence"},
		{"the longest lease is saved", flaw{rules: saveLeases}, "overlap"},
		{"a restart waits", flaw{rules: waitAfterRestart}, "overlap"},
		{"a restart ends memberships", flaw{rules: refuseStrangers}, "overlap"},
		{"a cancelled waiter passes the token on", flaw{rules: cancelledPassesOn}, "stall"},
		{"the tail answers a try", flaw{rules: answerBusy}, "slow try"},
		{"idle members leave", flaw{rules: leaveWhenIdle}, "linger"},
	} {
		covered |= c.flaw.rules
		t.Run(c.name, func(t *testing.T) {
			var others []string
			for seed := uint64(1); seed <= 4000; seed++ {
				violation := simulate(seed, c.flaw).violation
				kind, _, _ := strings.Cut(violation, ":")
				if kind == c.want {
					t.Logf("seed %d: %s", seed, violation)
					return
				}
				if kind != "" && !slices.Contains(others, kind) {
					others = append(others, kind)
				}
			}
			t.Errorf("found no %s, only %q", c.want, others)
		})
	}
	if missing := (leaveWhenIdle<<1 - 1) &^ covered; missing != 0 {
		t.Errorf("rules %b have no case", missing)
	}
}
