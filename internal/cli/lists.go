package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/client"
)

func (s *setCall) file() client.File {
	return client.File{Path: s.path, Format: client.Format(s.flags), Condition: s.fenced, AllowEmpty: s.allowEmpty}
}

// push creates a set that does not exist, so that one command serves from the first day on.
func (s *setCall) push(ctx context.Context) error {
	_, err := s.client.Describe(ctx, s.name)
	if errors.Is(err, client.ErrNotFound) {
		return s.create(ctx)
	}
	if err != nil {
		return err
	}
	outcome, err := s.client.Push(ctx, s.name, s.file())
	return s.report(s.name, outcome, err)
}

func (s *setCall) create(ctx context.Context) error {
	s.fenced.IfNoneMatch = "*"
	err := s.put(ctx)
	if refused, ok := errors.AsType[*client.Error](err); ok && refused.Status == http.StatusPreconditionFailed {
		return errors.New("another writer has just created the set, so nothing was pushed; push again")
	}
	return err
}

func (s *setCall) remove(ctx context.Context) error {
	outcome, err := s.client.Remove(ctx, s.name, s.file())
	return s.report(s.name, outcome, err)
}

func (s *setCall) pull(ctx context.Context) error {
	// To die of a signal would leave a part of the new list beside the file.
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		if !signal.Ignored(ending) {
			var stop context.CancelFunc
			ctx, stop = signal.NotifyContext(ctx, ending)
			defer stop()
		}
	}
	outcome, err := s.client.Pull(ctx, s.name, s.file())
	return s.report(s.path, outcome, err)
}

// report says what has become of the set or the file that was to change.
func (s *setCall) report(changed string, outcome client.Outcome, err error) error {
	if err != nil {
		return err
	}
	if outcome.Keyless > 0 {
		notify("%s: left out %s whose key is empty", s.source.Name, counted(outcome.Keyless, "row"))
	}
	notify("%s has %s: %s added, %s removed", changed, counted(int64(outcome.Count), "key"),
		humanize.Comma(int64(outcome.Added)), humanize.Comma(int64(outcome.Removed)))
	return nil
}
