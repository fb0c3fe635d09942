package runqueue

import (
	"context"
	"errors"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/store"
)

// Import copies the runs that a cluster lacks from a data directory, and returns how
// many the directory has. Those that were waiting are copied as failed.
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
	for _, s := range all {
		if s.Active() {
			s.fail(errors.New("it was still waiting when its server's data moved to a cluster"))
		}
		var result []byte
		if s.Status == Done {
			result, err = source.result(s.ID)
			if err != nil {
				return 0, err
			}
		}
		if err := target.create(ctx, s, result); err != nil {
			return 0, err
		}
	}
	return len(all), nil
}
