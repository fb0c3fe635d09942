package external

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// An error quotes this many of a side's last lines, and this many characters of each.
const (
	lastLines     = 3
	lineLengthMax = 300
)

// A side is one of the program's two processes.
type side struct {
	name string
	keys KeyFile
	fail func(error)

	// input and output are the harness's ends of the process's standard input and output.
	input  io.WriteCloser
	output *os.File

	// Each of these is closed when its event happens.
	ready, answered, exited chan struct{}
	answer                  []bool
	exitErr                 error // It says what was wrong with the way that the process ended.

	line []byte // It is the unfinished line of standard error.
	// triedToAnswer is set by any answer, even one of the wrong length.
	triedToAnswer bool

	mu    sync.Mutex
	words []string // It holds the last lines of standard error that were not for the harness.
}

func newSide(name string, keys KeyFile, fail func(error)) *side {
	return &side{name: name, keys: keys, fail: fail, ready: make(chan struct{}), answered: make(chan struct{}), exited: make(chan struct{})}
}

func (s *side) start(g *group, t Trial) error {
	cmd := g.command(t.Command)
	cmd.Env = s.environment(t)
	cmd.Stderr = s
	cmd.WaitDelay = time.Second // A child that outlives the process may hold standard error open.
	// The pipe that Cmd offers for output would be closed at the exit, with bytes unread.
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOutput.Close()
	s.output = output
	cmd.Stdout = theirOutput
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := g.start(cmd); err != nil {
		return err
	}
	s.input = input
	go func() {
		_ = cmd.Wait() // The process's state says all that matters.
		s.endLine()
		s.exitErr = s.checkExit(cmd.ProcessState)
		if s.exitErr != nil {
			s.fail(s.exitErr)
		}
		close(s.exited)
	}()
	return nil
}

// environment leaves out setmeet's own variables, which may hold a server's tokens.
func (s *side) environment(t Trial) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SETMEET_") })
	return append(inherited,
		"SETMEET_SIDE="+s.name,
		"SETMEET_KEYS="+s.keys.Path,
		fmt.Sprint("SETMEET_SEED=", t.Seed),
		fmt.Sprint("SETMEET_ROUND_TRIP_MS=", float64(t.RoundTrip.Microseconds())/1000),
		fmt.Sprint("SETMEET_BITS_PER_SECOND=", t.BitsPerSecond))
}

func (s *side) checkExit(state *os.ProcessState) error {
	switch {
	case !state.Success():
		return fmt.Errorf("the %s crashed (%v)", s.name, state)
	case !happened(s.ready):
		return fmt.Errorf(`the %s ended without writing the line "ready" to standard error`, s.name)
	case s.name == "client" && !s.triedToAnswer:
		return errors.New(`the client ended without an answer, which is a line on standard error such as "answer 0110"`)
	}
	return nil
}

// Write takes the process's standard error, and cuts short any line that is longer than an answer.
func (s *side) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		room := s.keys.Count + 4*lineLengthMax - len(s.line)
		s.line = append(s.line, piece[:min(len(piece), room)]...)
		if piece[len(piece)-1] == '\n' {
			s.endLine()
		}
	}
	return len(text), nil
}

func (s *side) endLine() {
	line := bytes.TrimSpace(s.line)
	s.line = s.line[:0]
	word, digits, _ := bytes.Cut(line, []byte(" "))
	isAnswer := string(word) == "answer" && len(bytes.TrimLeft(digits, "01")) == 0
	switch {
	case string(line) == "ready" && !happened(s.ready):
		close(s.ready)
	case isAnswer && s.name == "client":
		s.takeAnswer(digits)
	case len(line) > 0:
		s.remember(fmt.Sprintf("%.*q", lineLengthMax, line))
	}
}

func (s *side) takeAnswer(digits []byte) {
	s.triedToAnswer = true
	switch {
	case happened(s.answered):
		s.fail(errors.New("the client answered twice"))
	case len(digits) > s.keys.Count:
		s.fail(fmt.Errorf("the client has %d keys, and its answer has more digits than that", s.keys.Count))
	case len(digits) < s.keys.Count:
		s.fail(fmt.Errorf("the client has %d keys, and its answer has digits for only %d", s.keys.Count, len(digits)))
	default:
		s.answer = make([]bool, len(digits))
		for i, digit := range digits {
			s.answer[i] = digit == '1'
		}
		close(s.answered)
	}
}

func (s *side) remember(quoted string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.words = append(s.words, quoted)
	s.words = s.words[max(0, len(s.words)-lastLines):]
}

// lastWords returns a clause to end an error with, or nothing if the side has said nothing.
func (s *side) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.words) == 0 {
		return ""
	}
	return fmt.Sprintf("; the %s's last words were %s", s.name, strings.Join(s.words, " "))
}

// closePipes frees whatever still waits on the process.
func (s *side) closePipes() {
	if s.input != nil {
		_ = s.input.Close()
	}
	_ = s.output.Close() // A nil file only returns an error.
}
