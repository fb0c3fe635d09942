package runqueue

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/input"
)

// These are the values of Status.Status. A run goes from queued to running, and
// ends in one of the other three.
const (
	Queued    = "queued"
	Running   = "running"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// These are the values of Status.Access. A run that an earlier release stored has none.
const (
	// Public says that the run has read no set that was private at the time.
	Public = "public"
	// Private says that the run tells of sets or files that visitors must not know of.
	Private = "private"
)

// A Status is all that is known of a run but its result. It is stored, and served, as JSON.
type Status struct {
	ID       string  `json:"id"`
	Status   string  `json:"status" enum:"queued,running,done,failed,cancelled"`
	Progress float64 `json:"progress" doc:"From 0 to 1"`
	// Doing says what a running run is measuring, and Error says why a run failed.
	Doing   string    `json:"doing,omitempty"`
	Error   string    `json:"error,omitempty"`
	Label   string    `json:"label,omitempty"`
	Created time.Time `json:"created"`
	// Measured is zero unless the run was made elsewhere. Its Request is then only an outline.
	Measured time.Time     `json:"measured,omitzero" doc:"When a run that was made elsewhere began"`
	Request  bench.Request `json:"request" doc:"What was asked for. Of a run that was made elsewhere: its tags, and the names of what it measured"`
	Access   string        `json:"access,omitempty" enum:"public,private" doc:"A private run needs the read token. So does a public one while any of its stored sets is private or gone"`
}

func newStatus(request bench.Request, access string) Status {
	id := strings.ToLower(rand.Text()[:16])
	return Status{ID: id, Status: Queued, Label: request.Label, Created: time.Now().UTC(), Request: request, Access: access}
}

// Active reports whether the run has yet to end.
func (s Status) Active() bool { return s.Status == Queued || s.Status == Running }

// HasTags reports whether the run has the branch and the testbed. An empty one matches any.
func (s Status) HasTags(branch, testbed string) bool {
	return (branch == "" || branch == s.Request.Branch) && (testbed == "" || testbed == s.Request.Testbed)
}

func (s *Status) cancel() {
	s.Status = Cancelled
	s.Doing = ""
}

// fail keeps a file's path out of the error, since clients read it.
func (s *Status) fail(err error) {
	s.Status = Failed
	s.Doing = ""
	s.Error = input.Cause(err).Error()
}

// An outcome is how a run's worker ended: with a run file, or with an error.
type outcome struct {
	result []byte
	err    error
	// readPrivate is true if a set was private when the worker read it.
	readPrivate bool
}

func (s *Status) end(o outcome) {
	if o.readPrivate {
		s.Access = Private
	}
	if o.err != nil {
		s.fail(o.err)
		return
	}
	s.Status = Done
	s.Doing = ""
	s.Progress = 1
}

// checkRoom refuses another run if QueueMax are waiting.
func checkRoom(all []Status) error {
	waiting := 0
	for _, s := range all {
		if s.Status == Queued {
			waiting++
		}
	}
	if waiting >= QueueMax {
		return ErrQueueFull
	}
	return nil
}

func sortOldestFirst(all []Status) {
	slices.SortFunc(all, func(a, b Status) int { return a.Created.Compare(b.Created) })
}
