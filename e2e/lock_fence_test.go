//go:build unix

package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestAFenceCountsOnlyWhereItWasGiven(t *testing.T) {
	t.Parallel()
	togetherOnBothStores(t, map[string]func(*scene, string){"sent": fenceIsSentOnlyHome, "refused": fenceNeverGiven})
}

func fenceIsSentOnlyHome(s *scene, other string) {
	foreign := startServer(s, "--data", s.TempDir())
	theirLock := foreign.url + "/v1/locks/a"
	putTheirs := `echo x | setmeet sets put ` + foreign.url + `/v1/sets/b -`

	// The other server has at first no lock of that name, and then one that has got further.
	s.want(s.start(s.lock, putTheirs), 0, "carries no fence")
	for range 5 {
		s.want(s.start(theirLock, ""), 0, "")
	}
	s.want(s.start(s.lock, putTheirs), 0, "carries no fence")
	s.want(s.start(s.lock, putTheirs+` --fence $SETMEET_FENCE`), 2, "counts only on that server")
	// A set that had been sent any fence would call this one stale.
	foreign.call("DELETE /v1/sets/b", "", "Setmeet-Fence: a=0").want(s, 409, "never gave")
	s.want(s.start(theirLock, putTheirs), 0, "1 key")
	foreign.call("DELETE /v1/sets/b", "", "Setmeet-Fence: a=0").want(s, 409, "stale")

	// Another address of the lock's own server does get the fence.
	home := s.start(s.lock, `echo $SETMEET_FENCE >fence; echo x | setmeet sets put `+other+`/v1/sets/b -`)
	s.want(home, 0, "1 key")
	if strings.Contains(home.output(), "fence") {
		s.Errorf("it said %q", home.output())
	}
	s.call("DELETE /v1/sets/b", "", "Setmeet-Fence: a=0").want(s, 409, "the holder of "+s.await("fence"))
}

func fenceNeverGiven(s *scene, other string) {
	replica := &server{url: other}
	refuse := func(fences ...uint64) {
		s.Helper()
		for _, fence := range fences {
			for _, way := range []*server{s.server, replica} {
				way.call("PUT /v1/sets/b", "x", fenced(fence)).want(s, 409, `"unknown-fence"`)
			}
		}
	}
	const epoch = 1 << 24
	refuse(0, 7, epoch+1)

	given := s.fence(s.T, "jobs")
	refuse(0, 7, given+epoch, math.MaxUint64)
	eventually(s, "the lock fall out of use", func() bool { return s.metric("setmeet_locks_active") == 0 })
	refuse(given + epoch)

	s.call("GET /v1/sets/b", "").want(s, 404, "")
	replica.call("PUT /v1/sets/b", "x", fenced(given)).want(s, 201, "")
	next := s.fence(s.T, "jobs")
	replica.call("PUT /v1/sets/b", "x", fenced(next)).want(s, 200, "")
	replica.call("PUT /v1/sets/b", "x", fenced(given)).want(s, 409, fmt.Sprint("the holder of ", next))
}
