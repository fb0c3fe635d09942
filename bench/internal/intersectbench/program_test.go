//go:build unix

package intersectbench

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// begin is the first steps of the contract.
const begin = "echo ready >&2; read -r go; "

// sendKeys is a right method, in which the client sends its file of keys.
const sendKeys = begin + `if [ $SETMEET_SIDE = client ]; then
	cat "$SETMEET_KEYS"; exec >&-; echo "answer $(cat)" >&2
else
	awk 'BEGIN { while ((getline key <ENVIRON["SETMEET_KEYS"]) > 0) has[key] } { printf "%d", ($0 in has) }'
fi`

func sides(client, server string) string {
	return "if [ $SETMEET_SIDE = client ]; then " + client + "; else " + server + "; fi"
}

func measureProgram(ctx context.Context, command string, timeout time.Duration, r runfile.Request) (*runfile.Run, error) {
	r.Methods = []string{"mine"}
	r.Trials = 1
	if r.Workloads == nil {
		r.Workloads = []runfile.WorkloadSpec{{Mine: 4, Theirs: 4, Common: 2}}
		r.Links = []string{"loopback"}
	}
	plan, err := NewPlan(r, []methods.Method{methods.External("mine", command)})
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, Options{ExternalTimeout: timeout})
}

func TestAProgramIsCountedAndShaped(t *testing.T) {
	t.Parallel()
	// As a program of its own, it can close its output only if no shell holds that too.
	script := filepath.Join(t.TempDir(), "send keys")
	if err := os.WriteFile(script, []byte(sendKeys), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := measureProgram(t.Context(), "sh '"+script+"'", 0, runfile.Request{
		Links:     []string{"20ms,100Mbit"},
		Workloads: []runfile.WorkloadSpec{{Mine: 3000, Theirs: 2000, Common: 1500}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s := got.Cells[0].Samples[0]
	if s.BytesSent != 3000*65 || s.BytesReceived != 3000 || s.WireSent <= s.BytesSent || s.Messages != 3 || s.CPUMs != 0 {
		t.Errorf("got %+v", s)
	}
	// No machine is fast enough to beat the four flights of 195 kB, or the two of the handshakes.
	if s.LatencyMs < 4*20 || s.DialLatencyMs < s.LatencyMs+2*20 {
		t.Errorf("it took %v ms, and %v from the dial", s.LatencyMs, s.DialLatencyMs)
	}
	if !slices.Equal(got.External, []string{"mine"}) || len(got.Notes) != 1 || got.Cells[0].Link != "20ms,100Mbit" {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramMayHaveNoKeys(t *testing.T) {
	t.Parallel()
	r := runfile.Request{Links: []string{"loopback"}, Workloads: []runfile.WorkloadSpec{{Mine: 3}, {Theirs: 3}}}
	if _, err := measureProgram(t.Context(), sendKeys, 0, r); err != nil {
		t.Error(err)
	}
}

// The clock runs within the run, and apart from the programs' sleep, on a machine of any speed.
func TestAProgramsStartAndEndAreNotTimed(t *testing.T) {
	t.Parallel()
	start := time.Now()
	got, err := measureProgram(t.Context(), "sleep 0.3; "+sendKeys+"; sleep 0.3", 0, runfile.Request{})
	if err != nil {
		t.Fatal(err)
	}
	awake := milliseconds(time.Since(start)) - 4*300 // The warm-up sleeps twice too.
	if timed := got.Cells[0].Samples[0].DialLatencyMs; timed > awake {
		t.Errorf("%v ms were timed, of the %v in which the program was awake", timed, awake)
	}
}

func TestAProgramsFailureIsExplained(t *testing.T) {
	t.Parallel()
	const answer = begin + "echo answer 1100 >&2"
	for name, c := range map[string]struct{ command, want string }{
		"missing":        {"no-such-program", `crashed \(exit status 127\).*last words were ".*no-such-program.*not found"`},
		"crash":          {sides(begin+"sleep 600", begin+`printf 'a\nb\nc\n\033[2Jd' >&2; exit 3`), `server crashed \(exit status 3\).*server's last words were "b" "c" "\\x1b\[2Jd"$`},
		"signal":         {sides(begin+"kill -s KILL $$", begin+"cat"), `client crashed \(signal: killed\)$`},
		"late crash":     {sides(answer, begin+"cat; exit 1"), `server crashed`},
		"never ready":    {sides("true", begin+"cat"), `client ended without writing the line "ready"`},
		"no answer":      {begin + "echo answer yes >&2", `client ended without an answer.*last words were "answer yes"`},
		"short":          {begin + "echo answer 11 >&2", `has 4 keys, and its answer has digits for only 2(; the server.*)?$`},
		"long":           {begin + "printf 'answer %09999d' 1 >&2", `has 4 keys, and its answer has more digits`},
		"twice":          {answer + "; echo answer 1100 >&2", `answered twice`},
		"wrong":          {begin + "echo sure >&2; echo answer 1011 >&2", `lacks 1 of the 2 shared keys, and has 2 of the 2 others; the client's last words were "sure"`},
		"flood":          {sides(begin+"cat /dev/zero", begin+"cat >/dev/null"), `client does not stop sending`},
		"hang at start":  {"echo ready; echo loading >&2; sleep 600", `client hung: after 3s it had not written the line "ready".*"loading"`},
		"hang in middle": {begin + "echo waiting >&2; cat", `it hung: neither side sent anything for 3s.*"waiting"`},
		"hang at end":    {sides(answer, begin+"sleep 600"), `server hung: it had not ended 3s after the session`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var timeout time.Duration
			if name[:4] == "hang" {
				timeout = 3 * time.Second // The programs must also start within this, on a busy machine.
			}
			_, err := measureProgram(t.Context(), c.command, timeout, runfile.Request{})
			if err == nil || !regexp.MustCompile(`^4,4,2: mine on loopback: .*`+c.want).MatchString(err.Error()) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAnInterruptionEndsAProgramsChildren(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	failed := make(chan error)
	go func() {
		_, err := measureProgram(ctx, sides("sleep 3600 >'"+fifo+"' & wait", begin+"cat"), 0, runfile.Request{})
		failed <- err
	}()
	held, err := os.Open(fifo) // This waits for the child to open the other end.
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	interrupted := errors.New("interrupted")
	cancel(interrupted)
	if err := <-failed; !errors.Is(err, interrupted) {
		t.Errorf("got %v", err)
	}
	// The end of the pipe's data shows that the child is gone.
	if _, err := io.ReadAll(held); err != nil {
		t.Error(err)
	}
}

func TestAProgramGetsNoneOfSetmeetsVariables(t *testing.T) {
	t.Setenv("SETMEET_TOKEN", "secret")
	command := `[ "$SETMEET_TOKEN,$SETMEET_ROUND_TRIP_MS,$SETMEET_BITS_PER_SECOND" = ,0.1,10000000000 ] || exit; ` + sendKeys
	if _, err := measureProgram(t.Context(), command, 0, runfile.Request{}); err != nil {
		t.Error(err)
	}
}
