package cli

import (
	"context"
	"errors"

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
		s.fenced.IfNoneMatch = "*"
		return s.put(ctx)
	}
	if err != nil {
		return err
	}
	outcome, err := s.client.Push(ctx, s.name, s.file())
	return s.report(s.name, outcome, err)
}

func (s *setCall) remove(ctx context.Context) error {
	outcome, err := s.client.Remove(ctx, s.name, s.file())
	return s.report(s.name, outcome, err)
}

func (s *setCall) pull(ctx context.Context) error {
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
