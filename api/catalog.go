package api

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/demosets"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/intersect"
)

// A set is one version of a set, wherever it comes from. It stays whole until release is called.
type set struct {
	store.Info
	readOnly bool
	// sample is true for a generated set.
	sample bool
	// unreadable is, in a list, what is already known to be wrong with the set.
	unreadable error
	// check fails if one of the set's files is damaged or missing.
	check func() error
	// has reports whether the set has a key. It is nil for a read-only set.
	has func(key []byte) (bool, error)
	// use lends out the prepared set, as store.Version.Use does.
	use  func(work) error
	keys iter.Seq2[[]byte, error]
	// repeats is true if keys yields some key twice.
	repeats bool
	release func()
}

// work is something to do with a prepared set. It asks intact before it lets any result out.
type work = func(prepared *intersect.Set, intact func() error) error

// A catalog is all the sets: those that are stored, and the read-only ones beside them.
type catalog struct {
	// store is nil for a server without a data directory.
	store    *store.Store
	readOnly map[string]*set
	// sources are the open files behind the read-only sets.
	sources []*input.Source
}

func openCatalog(ctx context.Context, config *Config, shared *cluster.Cluster) (*catalog, error) {
	stored, err := openStore(config, shared)
	if err != nil {
		onlyWantsFiles := len(config.Files) > 0 && config.Data == "" && shared == nil
		if !onlyWantsFiles {
			return nil, err
		}
		// Whoever asks only for files may well run several such servers.
		config.Logger.Warn("serving only the files given", "error", err)
	}
	c := &catalog{store: stored, readOnly: map[string]*set{}}
	if stored != nil {
		logDamage(stored, config.Logger)
	}
	for name, count := range demosets.Sizes {
		c.readOnly[name] = sampleSet(name, count)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Files)) {
		if err := c.addFile(ctx, config, name); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	return c, nil
}

func openStore(config *Config, shared *cluster.Cluster) (opened *store.Store, err error) {
	dir := cmp.Or(config.Data, filepath.Join(xdg.DataHome, "setmeet"))
	if shared == nil {
		opened, err = store.Open(dir, config.MaxKeys)
	} else {
		opened, err = store.OpenShared(dir, config.MaxKeys, shared)
	}
	if err != nil {
		return nil, failure.New(failure.BadOption, "cannot use the data directory %s: %v", dir, input.Cause(err)).
			Advise("choose another with {data}")
	}
	return opened, nil
}

// logDamage reports what a store has found to be wrong as it opened. A failure costs only these lines.
func logDamage(stored *store.Store, logger *slog.Logger) {
	damaged, _ := stored.List("", stored.Len(), func(l store.Listing) bool { return l.Err != nil })
	for _, l := range damaged {
		logger.Error("a stored set cannot be read", "set", l.Name, "error", l.Err)
	}
	names, dir, _ := stored.Aside()
	for _, name := range names {
		logger.Warn("files that no record lists have been put aside; restore the set's record and restart, or delete them",
			"set", name, "directory", dir)
	}
}

// count returns the number of sets, less the samples.
func (c *catalog) count() int {
	count := len(c.readOnly) - len(demosets.Sizes)
	if c.store != nil {
		count += c.store.Len()
	}
	return count
}

// get returns a set, which the caller must release.
func (c *catalog) get(name string) (*set, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if s := c.readOnly[name]; s != nil {
		return s, nil
	}
	if c.store == nil {
		return nil, store.ErrNotFound
	}
	v, err := c.store.Get(name)
	if err != nil {
		return nil, err
	}
	return storedSet(v), nil
}

func storedSet(v *store.Version) *set {
	return &set{Info: v.Info, check: v.Check, has: v.Has, use: v.Use, keys: v.Keys(), repeats: v.Repeats(), release: v.Release}
}

var errNoData = problem(http.StatusServiceUnavailable, "this server has no data directory").advise("start it with {data}")

func (c *catalog) checkWritable(name string) error {
	switch {
	case c.readOnly[name] != nil:
		return problem(http.StatusConflict, "the set %q is read-only", name).withCode(rest.ReadOnly)
	case c.store == nil:
		return errNoData
	}
	return checkName(name)
}

func checkName(name string) error {
	if err := store.CheckName(name); err != nil {
		return problem(http.StatusBadRequest, "%v", err)
	}
	return nil
}

func (c *catalog) close() error {
	for _, source := range c.sources {
		source.Close()
	}
	if c.store == nil {
		return nil
	}
	return c.store.Close()
}
