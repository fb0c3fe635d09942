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
	var covered ruleSet
	for _, c := range []struct {
		name string
		flaw flaw
		want string
	}{
		{"a lease runs from its sending", flaw{broken: leaseFromSending}, "overlap"},
		{"a lease has a margin", flaw{broken: driftMargin}, "overlap"},
		{"the monotonic clock counts", flaw{broken: watchMonotonic}, "overlap"},
		{"the wall clock counts", flaw{broken: watchWall}, "overlap"},
		{"a cached entry checks the lease", flaw{broken: checkBeforeCachedEntry}, "overlap"},
		{"a paused waiter checks the lease", flaw{broken: checkBeforeReceiving}, "overlap"},
		{"a closed socket is no release", flaw{closeIsRelease: true}, "overlap"},
		{"a renewal may be lost", flaw{broken: renewOften}, "lapse"},
		{"a joiner points at the root", flaw{broken: joinAtRoot}, "overlap"},
		{"a leave resets", flaw{broken: resetOnLeave}, "stall"},
		{"an expiry resets", flaw{broken: resetOnExpiry}, "stall"},
		{"the relay's loss resets", flaw{broken: resetOnRelayLoss}, "stall"},
		{"a member's loss resets", flaw{broken: resetOnMemberLoss}, "stall"},
		{"a freeze drops the token", flaw{broken: freezeDropsToken}, "overlap"},
		{"a member that may have the token is awaited", flaw{broken: awaitTokenHolder}, "overlap"},
		{"the relay follows the token", flaw{broken: followRelayedToken}, "overlap"},
		{"direct links hide the token", flaw{broken: suspectDirectLinks}, "overlap"},
		{"an old token says nothing", flaw{broken: ignoreOldTokens}, "overlap"},
		{"a dead member without the token is left out", flaw{broken: leaveOutSilent}, "stall"},
		{"the one inside shows the token", flaw{broken: insideShowsToken}, "stall"},
		{"a dropped token is handed back", flaw{broken: handBackToken}, "stall"},
		{"a member that dies frozen is left out", flaw{broken: leaveOutUnlinked}, "stall"},
		{"unless it is inside", flaw{broken: keepInsideIn}, "overlap"},
		{"one that is left out gets no install", flaw{broken: withholdInstall}, "overlap"},
		{"and is taken back when it speaks", flaw{broken: takeBack}, "stall"},
		{"the one inside is the root", flaw{broken: rootIsInside}, "overlap"},
		{"else the oldest waiter is", flaw{broken: rootIsOldest}, "stall"},
		{"waiters ask again", flaw{broken: askAgain}, "stall"},
		{"a lost freeze is repeated", flaw{broken: repeatFreeze}, "stall"},
		{"a lost install is repeated", flaw{broken: repeatInstall}, "stall"},
		{"old epochs are dropped", flaw{broken: dropOldEpochs}, "overlap"},
		{"later epochs wait", flaw{broken: keepLaterEpochs}, "stall"},
		{"the counter rides in the token", flaw{broken: counterRidesInToken}, "fence"},
		{"a full counter admits no one", flaw{broken: stopAtFullCounter}, "fence"},
		{"a full counter resets", flaw{broken: resetOnFullCounter}, "stall"},
		{"epochs are saved", flaw{broken: saveEpochs}, "fence"},
		{"the longest lease is saved", flaw{broken: saveLeases}, "overlap"},
		{"a restart waits", flaw{broken: waitAfterRestart}, "overlap"},
		{"a restart ends memberships", flaw{broken: refuseStrangers}, "overlap"},
		{"a cancelled waiter passes the token on", flaw{broken: cancelledPassesOn}, "stall"},
		{"the tail answers a try", flaw{broken: answerBusy}, "slow try"},
		{"idle members leave", flaw{broken: leaveWhenIdle}, "linger"},
	} {
		covered |= c.flaw.broken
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
	if missing := allRules &^ covered; missing != 0 {
		t.Errorf("rules %b have no case", missing)
	}
}
