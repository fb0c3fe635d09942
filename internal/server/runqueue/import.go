package runqueue

import (
	"context"
	"errors"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/store"
)

var (
	errMovedWaiting = errors.New("it was still waiting when its server's data moved to a cluster")
	errResultDue    = errors.New("its result has not reached the cluster; run `setmeet import` again")
)

// Import copies the runs that a cluster has never had from a data directory, and returns how
// many of the directory's runs the cluster then has. Those that were waiting are copied as failed.
func Import(ctx context.Context, from *store.Store, to *cluster.Cluster) (int, error) {
	source, err := OpenDirectory(from)
	if err != nil {
		return 0, err
	}
	all, _, err := source.list()
	if err != nil {
		return 0, err
	}
	target := shared{to}
	count := 0
	for _, s := range all {
		if err := target.copyRun(ctx, source, s); err != nil {
			return 0, err
		}
		if to.Get(runKey(s.ID)).Value != nil {
			count++
		}
	}
	return count, nil
}

// copyRun writes a run's entry before it uploads the result. An upload that is cut off
// would otherwise leave an empty entry, which is also what a deleted run leaves.
func (s shared) copyRun(ctx context.Context, source Storage, status Status) error {
	if status.Active() {
		status.fail(errMovedWaiting)
	}
	first := entryRecord{Status: status, ResultDue: status.Status == Done}
	if first.ResultDue {
		first.fail(errResultDue)
	}
	if err := s.create(ctx, first); err != nil {
		return err
	}
	if !s.decode(status.ID, s.cluster.Get(runKey(status.ID))).ResultDue {
		return nil
	}
	result, err := source.result(status.ID)
	if err != nil {
		return err
	}
	return s.updateWithResult(ctx, status.ID, result, func(e *cluster.Entry) error {
		if !s.decode(status.ID, *e).ResultDue {
			return cluster.Unchanged
		}
		e.Set(entryRecord{Status: status})
		return nil
	})
}
