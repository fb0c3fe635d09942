package api

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
)

// A fileSet is a file served as a read-only set.
type fileSet struct{ *input.Records }

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func loadFiles(ctx context.Context, config *Config) (map[string]*fileSet, error) {
	rules, err := keys.Parse(config.KeyRules)
	if err != nil {
		return nil, err
	}
	files := map[string]*fileSet{}
	for _, name := range slices.Sorted(maps.Keys(config.Files)) {
		if !nameSyntax.MatchString(name) {
			return nil, fmt.Errorf("%q cannot name a set: use up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit", name)
		}
		source, err := input.Find(config.Files[name])
		if err != nil {
			return nil, err
		}
		records, err := source.Load(ctx, keys.Lines{Rules: rules, Zero: config.Zero}, true)
		if err != nil {
			return nil, err
		}
		for _, warning := range records.Warnings {
			config.Logger.Warn(warning)
		}
		files[name] = &fileSet{records}
	}
	return files, nil
}
